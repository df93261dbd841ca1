// Sample and bracket (Floyd and Rivest): two keys from a sample enclose the wanted rank, so one
// pass over the row leaves few candidates. A miss costs time, never exactness.
#pragma once

#include "core/query.hpp"

namespace sel {

struct Sampling {
  i64 size = 0;
  int run = 1;      // a power of two of neighbours, so that one transaction yields several
  i64 stratum = 0;  // each run starts at a random place in its own stretch of the row
  float sigmas = 0; // the bracket's half-width, in standard deviations of the sample rank
  i64 capacity = 0; // candidates that one bracket may keep

  SEL_FN i64 index(i64 sample) const {
    const u32 stretch = u32(sample) >> lowest_bit(run);
    const u32 places = u32(least<i64>(stratum >> lowest_bit(run), 0xffffffff));
    return stretch * stratum + anywhere(stretch, places) * run + (sample & (run - 1));
  }

  // One of so many places, as if at random.
  static SEL_FN i64 anywhere(u32 seed, u32 places) {
    u32 hash = (seed + 1) * 0x9e3779b9;
    hash = (hash ^ hash >> 15) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return i64(u64(hash) * places >> 32);
  }

  // How far the bracket reaches to either side of a rank that is `share` of the way through
  // `population` sampled elements. The last terms cover the skewed tails and sorted input.
  SEL_FN i64 margin(float share, i64 population) const {
    const u32 variance = u32(float(population) * share * (1 - share)) + 1;
    u32 root = 1u << (bit_length(variance) + 1) / 2;
    for (int step = 0; step < 3; ++step) root = (root + variance / root + 1) / 2;
    return i64(sigmas * float(i64(root) + run / 2 + 1));
  }

  // The sample ranks of the bracket's bounds, given the sample's count of valid elements.
  // A rank outside the sample leaves that side open.
  SEL_FN Position bounds(const Query &query, int target, i64 valid, i64 length) const {
    const bool by_rank = query.method == Method::Rank;
    const i64 population = by_rank ? size : valid;
    const i64 centre = by_rank ? i64(float(query.rank(target)) / float(length) * float(size))
                               : query.position(target, valid, valid).low;
    const float share = least(float(centre) / float(greatest<i64>(population, 1)), 1.0f);
    const i64 reach = margin(share, population);
    return {centre - reach, centre + reach, 0};
  }
};

// The keys low..high hold the wanted element, which has `rank` elements of that range before it.
struct KeyRange {
  u64 low;
  u64 high;
  i64 rank;

  SEL_FN bool is_settled() const { return low == high; }
  SEL_FN bool has_keys_of(const KeyRange &other) const {
    return low == other.low && high == other.high;
  }

  // Radix select splits the range into at most 2^digit_bits bins of 2^shift keys.
  SEL_FN int shift(int digit_bits) const {
    return greatest(bit_length(high - low) - digit_bits, 0);
  }

  SEL_FN KeyRange bin(int index, int shift, i64 before) const {
    const u64 first = low + (u64(index) << shift);
    return {first, first + least(high - first, (u64(1) << shift) - 1), rank - before};
  }
};

// What one pass over the row learnt about a bracket. Only keys strictly inside are candidates, so
// heavy ties at a bound fill no buffer. If low == high, ties count as `at_low`.
struct BracketTally {
  u64 low;
  u64 high;
  i64 below;
  i64 at_low;
  i64 inside;
  i64 at_high;

  SEL_FN bool is_inside(i64 rank) const {
    return rank >= below + at_low && rank < below + at_low + inside;
  }

  SEL_FN KeyRange range_of(i64 rank, u64 max_key) const {
    if (rank < below) return {0, low - 1, rank};
    if ((rank -= below) < at_low) return {low, low, rank};
    if ((rank -= at_low) < inside) return {low + 1, high - 1, rank};
    if ((rank -= inside) < at_high) return {high, high, rank};
    return {high + 1, max_key, rank - at_high};
  }
};

} // namespace sel
