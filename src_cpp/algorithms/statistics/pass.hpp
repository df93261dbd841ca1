// A long slice is never sorted or copied. It is read in passes, each of which takes one *measure*
// of some of its elements, and sums their masses in a histogram of that.
//
// These structs lie in local memory too, so they have no constructors.
#pragma once

#include "algorithms/statistics/reals.hpp"
#include "core/sizes.hpp"

namespace sel::statistics {

enum class Measure : u8 {
  none,    // the slice is done
  moments, // the only one without a histogram
  key,
  distance, // from a centre. The bits of a positive Real order as it does
  index,
  bits,
};

template <class K, class Real> struct Pass {
  Measure measure;
  Window<K> window; // of the keys that take part. A range of keys always lies within it
  u64 low, high;    // and of their measures
  int shift;        // from a measure, less `low`, to its bin
  // Findings::least is of the measures from the first on, and `greatest` of those up to the second.
  u64 least_from, greatest_up_to;
  int weight_shift;
  bool weighs_all;  // also the elements that are out of range
  bool is_guess;    // `weight_shift` comes from a sample. If it is wrong, the histogram is not used
  bool only_totals; // it matters only what all bins add up to
  bool is_detour;   // a later pass will look beyond this range
  Centre<Real> centre;
  Frame<Real> frame;

  SEL_FN void take(Measure wanted, u64 from, u64 to) {
    measure = wanted;
    low = least_from = from;
    high = greatest_up_to = to;
    shift = greatest(bit_length(to - from) - kSelectDigit, 0);
  }

  SEL_FN int last_bin() const { return int((high - low) >> shift); }
};

template <class Real> struct Findings {
  u64 least, greatest;
  u64 heaviest; // with `weighs_all`, the largest magnitude in range
  u64 outside;  // the same out of range. Without weights, 1 if any element is
  Moments<Real> moments;

  static SEL_FN Findings none() { return {~u64(0), 0, 0, 0, {0, 0}}; }

  SEL_FN void merge(const Findings &other) {
    least = sel::least(least, other.least);
    greatest = sel::greatest(greatest, other.greatest);
    heaviest = sel::greatest(heaviest, other.heaviest);
    outside = sel::greatest(outside, other.outside);
    moments.sum += other.moments.sum;
    moments.squares += other.moments.squares;
  }
};

// The most passes that a Narrowing takes for measures of so many bits.
constexpr int narrowing_passes(int bits) { return int(ceil_div(bits, kSelectDigit)); }

// Finds the measures at two neighbouring ranks. Each pass narrows their range to one bin, or less.
struct Narrowing {
  i64 low_rank, high_rank; // within the range. At the end, the first is among the equal measures
  bool are_parted;         // they lie in two bins, so the next pass finds both
  u64 low, high;           // the answer

  SEL_FN void start(i64 first_rank, i64 second_rank) {
    low_rank = first_rank, high_rank = second_rank;
    are_parted = false;
  }

  // Returns whether it has the answer, or else sets the next pass. `up_to(bin)` is the mass in the
  // bins up to that one.
  template <class K, class Real, class UpTo>
  SEL_FN bool narrow(Pass<K, Real> &pass, const Findings<Real> &found, UpTo up_to) {
    if (are_parted) return answer(found.greatest, found.least);
    if (found.least >= found.greatest) return answer(found.greatest, found.greatest);
    if (high_rank == 0) return answer(found.least, found.least);

    const auto bin_of = [&](i64 rank) SEL_INLINED {
      return u64(partition_point(pass.last_bin(), [&](i64 bin) { return up_to(bin) <= rank; }));
    };
    const u64 low_bin = bin_of(low_rank), high_bin = bin_of(high_rank);
    const i64 before = low_bin > 0 ? up_to(low_bin - 1) : 0;
    low_rank -= before, high_rank -= before;
    const u64 start = pass.low + (low_bin << pass.shift);
    if (pass.shift == 0) return answer(start, pass.low + high_bin);

    const u64 end = start + least((u64(1) << pass.shift) - 1, pass.high - start);
    are_parted = low_bin != high_bin;
    if (are_parted) {
      pass.greatest_up_to = end, pass.least_from = end + 1;
    } else {
      const u64 to = least(end, found.greatest);
      pass.take(pass.measure, clamped(found.least, least(start, to), to), to);
    }
    return false;
  }

private:
  SEL_FN bool answer(u64 first, u64 second) {
    low = first, high = second;
    return true;
  }
};

} // namespace sel::statistics
