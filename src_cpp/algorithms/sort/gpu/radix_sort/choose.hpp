// Sorts 64-bit keys by fewer than their eight digits.
//
//   FindClosest    compares a sample's keys, to learn how many leading bits tell keys apart
//   ChooseDigits   drops the digits on which all keys agree. If a few of the leading ones tell
//                  nearly all keys apart, it chooses those, and otherwise the whole sort.
//   passes         by the leading digits
//   Mend           puts the short runs of keys that agree on those in order. If a run is too long
//                  for that, it asks for the whole sort after all.
//   passes         of the whole sort, from the input
//
// All of these are launched. Those that the `Choice` does not need return at once.
#pragma once

#include "algorithms/sort/gpu/radix_sort/pass.hpp"
#include "primitives/sampling.hpp"

#include <cmath>

namespace sel::radix_sort {

// A group for each pair of a block from each of a row's two samples. An item counts only its
// closest pair, which makes no difference where such pairs are rare.
template <class K> struct FindClosest {
  RadixPass<K> pass;
  Divisor blocks;

  struct Local {
    K keys[kGroup];
    u32 close_pairs[sizeof(K)];
  };

  // The samples then make about as many pairs as the row has elements.
  static i64 blocks_for(i64 length) { return ceil_div(i64(std::sqrt(length)) + 1, kGroup); }

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [pair, index] = pass.rows.divide(g.index());
    const auto [first, second] = blocks.divide(pair);
    const Row<K> row = pass.row(index);
    const K own = row.key(Sampling::anywhere(first * kGroup + g.id(), row.length));
    local.keys[g.id()] =
        row.key(Sampling::anywhere((blocks.value() + second) * kGroup + g.id(), row.length));
    if (g.id() < int(sizeof(K))) local.close_pairs[g.id()] = 0;
    g.barrier();
    K closest = kMaxKey<K> - 1;
#pragma unroll 4
    for (const K other : local.keys)
      closest = least(closest, K((own ^ other) - 1)); // ties wrap round
    g.local_add(&local.close_pairs[(bit_length(closest + 1) - 1) / 8], 1);
    g.barrier();
    if (g.id() < int(sizeof(K)) && local.close_pairs[g.id()] != 0)
      g.global_add(&pass.space.choice->close_pairs[g.id()], local.close_pairs[g.id()]);
  }
};

// For one group.
template <class K> struct ChooseDigits {
  RadixPass<K> pass;
  u32 most_pairs; // that the leading digits may leave together

  using Local = TeamLocal;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Rows &rows = pass.input.rows;
    Team<G> team(g, local, kGroup);
    u32 varying = 0;
    for (int number = 0; number < int(sizeof(K)); ++number) {
      bool varies = false;
      for (i64 row = 0; row < rows.count; ++row) {
        const u32 count = pass.digit_totals(row, g.id(), number);
        varies |= count != 0 && count != rows.length;
      }
      varying |= u32(team.sum(varies) != 0) << number;
    }
    if (g.id() != 0) return;

    Choice &choice = *pass.space.choice;
    int trailing = 0;
    for (u32 pairs = 0; trailing + 1 < int(sizeof(K)); ++trailing) {
      if ((pairs += choice.close_pairs[trailing]) > most_pairs) break;
    }
    const u32 leading = varying & ~low_bits(trailing);
    // Mend costs about as much as a pass.
    const bool pays = leading != 0 && count_bits(leading) <= kLeadingPasses &&
                      count_bits(varying) - count_bits(leading) >= 2;
    choice.varying = varying != 0 ? varying : 1;
    choice.leading = pays ? leading : 0;
    choice.whole = pays ? 0 : choice.varying;
  }
};

// From dense rows that are sorted by the leading digits, to the results. A group takes a tile.
template <class K> struct Mend {
  static constexpr int kItems = kPolicy.mend_items, kTile = kItems * kGroup;
  static constexpr int kLongestRun = kGroup / 2;

  RadixPass<K> pass;
  const u32 *positions;
  Output<K> output;
  Divisor tiles;

  static constexpr int kResident = 4;

  struct Local {
    K keys[kTile + 2 * kLongestRun];
    TeamLocal team;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Choice &choice = *pass.space.choice;
    if (choice.leading == 0) return;
    const K trailing = (K(1) << 8 * lowest_bit(choice.leading)) - 1;
    const auto [index, tile] = tiles.divide(g.index());
    const Row<K> row = pass.row(index);
    const i64 start = greatest<i64>(tile * kTile - kLongestRun, 0);
    const int staged = int(least((tile + 1) * kTile + kLongestRun, row.length) - start);
    // Each item's last key is one of those on either side of the tile.
    const int first = int(tile * kTile - start) + g.id();
    const int beside = g.id() < kLongestRun ? kTile : -kGroup;
    const auto place = [&](int j) { return first + (j < kItems ? j * kGroup : beside); };
    const auto nearest = [&](int j) { return start + clamped(place(j), 0, staged - 1); };
    K moved[kItems + 1], keys[kItems + 1];
#pragma unroll
    for (int j = 0; j <= kItems; ++j) moved[j] = row.data[nearest(j)];
    row.codec.encode(moved, keys, Unrolled<kItems + 1>{});
    if (!output.values) {
#pragma unroll
      for (int j = 0; j < kItems; ++j) moved[j] = positions[index * row.length + nearest(j)];
    }
#pragma unroll
    for (int j = 0; j <= kItems; ++j) {
      if (u32(place(j)) < u32(staged)) local.keys[place(j)] = keys[j];
    }
    g.barrier();
    // Walking along runs of ties takes long, and a stretch that is in order needs none of it.
    bool falls = false;
    for (int at = g.id() + 1; at < staged; at += kGroup)
      falls |= local.keys[at - 1] > local.keys[at];
    const bool is_in_order = Team<G>(g, local.team, kGroup).sum(falls) == 0;

    const Rows &rows = pass.input.rows;
    const i64 out = rows.origin(index).out + start * rows.out_step;
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      const int at = place(j);
      if (at >= staged) break;
      const Displacement move =
          is_in_order ? Displacement{} : move_of(local.keys, at, staged, trailing);
      if (move.fails) g.global_store(&choice.whole, choice.varying);
      const i64 to = out + (at + move.by) * rows.out_step;
      if (output.values) {
        output.values[to] = moved[j];
      } else {
        output.indices.set(to, i64(moved[j]));
      }
    }
  }

private:
  struct Displacement {
    int by;
    bool fails;
  };

  // All keys of a run agree on whether it is too long. If so they stay, and must be in order.
  static SEL_DEVICE Displacement move_of(const K *keys, int at, int staged, K trailing) {
    const K own = keys[at];
    int by = 0, low = at, high = at;
    for (; low > greatest(at - kLongestRun, 0) && (keys[low - 1] ^ own) <= trailing; --low)
      by -= keys[low - 1] > own;
    for (; high < least(low + kLongestRun, staged - 1) && (keys[high + 1] ^ own) <= trailing;
         ++high)
      by += keys[high + 1] < own;
    const bool is_long = high - low >= kLongestRun;
    return {is_long ? 0 : by, is_long && by != 0};
  }
};

} // namespace sel::radix_sort
