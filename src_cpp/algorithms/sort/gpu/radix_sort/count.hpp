// The counts that a pass of the radix sort needs beforehand.
#pragma once

#include "algorithms/sort/gpu/radix_sort/pass.hpp"
#include "primitives/gpu/portion.hpp"

namespace sel::radix_sort {

// One read of the input gives the rows' totals for every pass.
template <class K> struct CountTotals {
  RadixPass<K> pass;

  static constexpr int kResident = 4;

  struct Local {
    u32 bins[sizeof(K)][kSortBins];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [index, part] = pass.place(g.index(), pass.chunks);
    Row<K> row = pass.row(index);
    const i64 chunk = pass.chunk_tiles * pass.kTile;
    row.length = least(row.length, (part + 1) * chunk);
    for (int p = 0; p < int(sizeof(K)); ++p) local.bins[p][g.id()] = 0;
    g.barrier();
    for (i64 tile = part * chunk; tile < row.length; tile += kScanTile<K>) {
      const Portion<K> own(row, tile, g.id());
#pragma unroll 4
      for (int p = 0; p < int(sizeof(K)); ++p) {
#pragma unroll
        for (int j = 0; j < kScanItems<K>; ++j) {
          if (j < own.count) g.local_add(&local.bins[p][u8(own.keys[j] >> 8 * p)], 1);
        }
      }
    }
    g.barrier();
    for (int p = 0; p < int(sizeof(K)); ++p)
      g.global_add(&pass.digit_totals(index, g.id(), p), local.bins[p][g.id()]);
  }
};

// Offsets::counted: each pass reads its keys twice, but no group has to wait for another.
template <class K> struct CountDigits {
  RadixPass<K> launched;

  static constexpr int kResident = 4;

  struct Local {
    u32 bins[kSortBins];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    RadixPass<K> pass = launched;
    if (!pass.take_digit()) return;
    const auto [index, part] = pass.place(g.index(), pass.chunks);
    const Row<K> row = pass.row(index);
    const i64 end = least(pass.tiles.value(), (part + 1) * pass.chunk_tiles);
    local.bins[g.id()] = 0;
    for (i64 tile = part * pass.chunk_tiles; tile < end; ++tile) {
      const Portion<K, RadixPass<K>::kItems> own(row, tile * pass.kTile, g.id());
      pass.lead(index, g.id(), tile) = u16(local.bins[g.id()]);
      g.barrier();
      const auto add = [&](int j) { g.local_add(&local.bins[pass.digit(own.keys[j])], 1); };
      constexpr Unrolled<RadixPass<K>::kItems> kAll;
      if (own.count == pass.kItems) { // which spares each key a branch
        repeat(kAll, add);
      } else {
        repeat(kAll, [&](int j) {
          if (j < own.count) add(j);
        });
      }
      g.barrier();
    }
    pass.count(index, g.id(), part) = local.bins[g.id()];
  }
};

// A team for each digit of each row turns the chunks' counts into offsets within the digit.
struct ScanCounts {
  u32 *counts;
  u32 *totals;
  i64 chunks;
  bool whole_group;  // else a sub-group
  const u32 *digits; // these two are RadixPass's
  int later;

  struct Local {
    u32 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    if (digits && count_bits(*digits) <= later) return;
    const i64 line = whole_group ? g.index() : g.index() * kSubGroups + g.sub_group();
    const int size = whole_group ? kGroup : kSubGroup, member = g.id() % size;
    u32 *own = counts + line * chunks;
    const i64 share = whole_group ? ceil_div(chunks, kGroup) : ceil_div(chunks, kSubGroup);
    const i64 first = least(member * share, chunks), end = least(first + share, chunks);
    u32 sum = 0;
    for (i64 c = first; c < end; ++c) sum += own[c];
    u32 before = whole_group ? group_scan(g, sum, local.sums) : sub_group_scan(g, sum) - sum;
    for (i64 c = first; c < end; ++c) {
      const u32 count = own[c];
      own[c] = before;
      before += count;
    }
    if (member == size - 1) totals[line] = before;
  }
};

} // namespace sel::radix_sort
