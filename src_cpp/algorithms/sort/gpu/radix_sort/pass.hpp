// What the kernels of one pass share.
#pragma once

#include "algorithms/sort/gpu/radix_sort/plan.hpp"
#include "primitives/gpu/group.hpp"

#include <utility>

namespace sel::radix_sort {

template <class K> struct RadixPass {
  static constexpr int kItems = kPolicy.radix_items(sizeof(K));
  static constexpr int kTile = kItems * kGroup;

  Input<K> input;
  Space space;
  Offsets offsets;
  int chunk_tiles;
  Divisor rows, chunks, tiles; // how many there are, the last two in a row
  bool encoded;                // `dense` holds keys
  const K *dense = nullptr;    // the rows as the pass before left them; null in the first
  const u32 *length = nullptr; // if given, only so many elements of the one row are sorted
  const u32 *digits = nullptr; // if given, see `take_digit`
  int number = 0;              // of the digit
  int turn = 0;                // the passes that have run before this one
  int later = 0;               // the passes that are launched after this one
  // As a constant, it would let a compiler see through Scatter's packing, and run out of registers.
  u32 mask = kSortBins - 1;

  // With a set of `digits`, the last passes take one each, and the first of those reads the input.
  // Returns false for a pass before them, which does nothing.
  SEL_FN bool take_digit() {
    if (sizeof(K) < 8 || !digits) return true;
    u32 left = *digits;
    const int earlier = count_bits(left) - 1 - later;
    for (int i = 0; i < earlier; ++i) left &= left - 1;
    number = lowest_bit(left);
    turn = earlier;
    if (earlier == 0) dense = nullptr;
    return earlier >= 0;
  }

  // A pass that turns out to have nothing to do costs as long as it takes to start its groups. So
  // it has only enough to fill the device, and they take tickets until there are none left.
  SEL_FN bool has_few_groups() const {
    return kPolicy.repeats_tiles && sizeof(K) == 8 && digits && offsets == Offsets::looked_back;
  }

  SEL_FN u32 digit(K key) const { return u32(key >> 8 * number) & mask; }

  SEL_FN Row<K> row(i64 index) const {
    Row<K> row = input.row(index);
    if (dense) row = {dense + index * row.length, row.length, {}, encoded ? Codec<K>{} : row.codec};
    if (length) row.length = *length;
    return row;
  }

  // A group's row, and its part of that row. Groups on neighbouring columns of the input meet in
  // the cache if they run together, and so do those that write neighbouring columns.
  SEL_FN std::pair<i64, i64> place(i64 group, const Divisor &parts,
                                   bool writes_columns = false) const {
    const bool across = writes_columns || (!dense && input.rows.are_columns());
    if (across) {
      const auto [part, row] = rows.divide(group);
      return {row, part};
    }
    const auto [row, part] = parts.divide(group);
    return {row, part};
  }

  SEL_FN u32 &digit_totals(i64 row, int digit, int pass) const {
    return space.digit_totals[(row * sizeof(K) + pass) * kSortBins + digit];
  }
  SEL_FN u32 total(i64 row, int digit) const {
    return offsets == Offsets::looked_back ? digit_totals(row, digit, number)
                                           : space.totals[row * kSortBins + digit];
  }
  SEL_FN u32 &count(i64 row, int digit, i64 part) const {
    return space.counts[(row * kSortBins + digit) * chunks.value() + part];
  }
  // The count in the tiles before this one in its chunk.
  SEL_FN u16 &lead(i64 row, int digit, i64 tile) const {
    return space.leads[(row * tiles.value() + tile) * kSortBins + digit];
  }
  // Offsets::counted: the count in all of the row's tiles before this one.
  SEL_FN u32 before(i64 row, int digit, i64 tile) const {
    return lead(row, digit, tile) +
           (chunks.value() > 1 ? count(row, digit, u32(tile) / chunk_tiles) : 0);
  }
  SEL_FN u32 *notice(i64 row, int digit, i64 tile) const {
    return space.notices + (row * tiles.value() + tile) * kSortBins + digit;
  }
};

// Decoupled look-back (Merrill and Garland). A tile posts its own count of a digit at once, and the
// count up to and including itself once it has added up those before it. Tiles are handed out in
// order, so a group waits only for groups that have started.
//
// A pass leaves every notice inclusive. Passes take turns with two flags for that, so those of the
// pass before need not be cleared.
struct LookBack {
  static constexpr u32 kOwn = kLookBackLength, kInclusive = 2 * kOwn;
  static constexpr int kReach = 4; // notices in flight

  template <class G> static SEL_DEVICE void post(G &g, u32 *notice, u32 count) {
    g.global_store(notice, kOwn | count);
  }

  template <class G>
  static SEL_DEVICE u32 sum_before(G &g, u32 *notice, u32 tile, u32 count, int turn) {
    const u32 inclusive = kInclusive | u32(turn % 2) * kOwn;
    u32 sum = 0;
    for (u32 left = tile; left != 0;) {
      u32 seen[kReach];
#pragma unroll
      for (u32 i = 0; i < kReach; ++i)
        seen[i] = i < left ? g.global_load(notice - i64(tile - left + i + 1) * kSortBins) : 0;
      bool goes_on = true;
#pragma unroll
      for (int i = 0; i < kReach; ++i) {
        const u32 flags = seen[i] & ~(kOwn - 1);
        goes_on &= (flags == kOwn || flags == inclusive) && left != 0;
        if (!goes_on) continue;
        sum += seen[i] & (kOwn - 1);
        left = flags == inclusive ? 0 : left - 1;
      }
    }
    g.global_store(notice, inclusive | (sum + count));
    return sum;
  }
};

} // namespace sel::radix_sort
