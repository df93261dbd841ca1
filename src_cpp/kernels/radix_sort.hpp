// A pass of a least-significant-digit radix sort: count each chunk's digits, scan the counts,
// scatter. Counting first reads the keys twice, but no group has to wait for another.
//
// `sort` moves raw bits and derives the digit each time, which keeps zeros and NaNs as they were.
// `argsort` moves keys with 32-bit indices, and widens those in the last pass.
#pragma once

#include "core/row.hpp"
#include "kernels/group.hpp"

namespace sel {

template <class K> struct RadixPass {
  static constexpr int kItems = radix_items(sizeof(K));
  static constexpr int kTile = kItems * kGroup;

  Input<K> input;
  const K *dense; // the rows as the pass before left them; null in the first
  bool encoded;   // `dense` holds keys
  int shift;
  int chunk_tiles;
  i64 chunks;
  u32 *counts;
  u32 *totals;
  u16 *leads; // for each tile and digit, the count in the tiles before it in its chunk

  SEL_FN i64 tiles() const { return ceil_div(input.rows.length, kTile); }
  SEL_FN Row<K> row(i64 index) const {
    Row<K> row = input.row(index);
    if (dense) row = {dense + index * row.length, row.length, {}, encoded ? Codec<K>{} : row.codec};
    return row;
  }
  SEL_FN u32 digit(K key) const { return u32(key >> shift) & (kSortBins - 1); }
  SEL_FN u16 &lead(i64 row, int digit, i64 tile) const {
    return leads[(row * tiles() + tile) * kSortBins + digit];
  }
  SEL_FN u32 &count(i64 row, int digit, i64 part) const {
    return counts[(row * kSortBins + digit) * chunks + part];
  }
};

template <class K> struct CountDigits {
  RadixPass<K> pass;

  static constexpr int kResident = 5;

  struct Local {
    u32 bins[kSortBins];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 index = g.index() / pass.chunks, part = g.index() % pass.chunks;
    const Row<K> row = pass.row(index);
    const i64 end = least(pass.tiles(), (part + 1) * pass.chunk_tiles);
    local.bins[g.id()] = 0;
    for (i64 tile = part * pass.chunk_tiles; tile < end; ++tile) {
      K keys[RadixPass<K>::kItems];
      const int real = row.load(keys, tile * pass.kTile + g.id(), kGroup);
      pass.lead(index, g.id(), tile) = u16(local.bins[g.id()]);
      g.barrier();
#pragma unroll
      for (int j = 0; j < pass.kItems; ++j) {
        if (j < real) g.local_add(&local.bins[pass.digit(keys[j])], 1);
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
  bool whole_group; // else a sub-group

  struct Local {
    u32 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 line = whole_group ? g.index() : g.index() * kSubGroups + g.sub_group();
    const int size = whole_group ? kGroup : kSubGroup, member = g.id() % size;
    u32 *own = counts + line * chunks;
    const i64 share = ceil_div(chunks, size);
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

// A group for each tile, so that the groups in flight write next to each other and the cache can
// join their partial lines. With a group for each chunk, a pass took much longer on an H100.
template <class K, bool kIndices> struct Scatter {
  static constexpr int kItems = RadixPass<K>::kItems, kTile = RadixPass<K>::kTile;
  static constexpr int kResident =
      2; // more groups in flight only crowd the cache with partial lines

  RadixPass<K> pass;
  const u32 *positions; // null in the first pass
  K *keys_out;
  u32 *positions_out;
  Indices indices_out;
  bool last; // write the caller's layout, not dense rows

  struct Local {
    union {
      K keys[kTile];
      u32 positions[kTile];
      u32 peers[kSubGroups][kSortBins]; // the lanes that hold each digit
    };
    u16 offsets[kSubGroups][kSortBins];
    u32 bases[kSortBins]; // from a place in the sorted tile to its place in the row
    u64 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 index = g.index() < pass.tiles() ? 0 : g.index() / pass.tiles();
    const u32 tile = u32(g.index() - index * pass.tiles());
    Row<K> row = pass.row(index);
    const Codec<K> codec = row.codec;
    if (!kIndices) row.codec = {};
    const i64 dense_row = index * row.length;
    const i64 out_row = last ? pass.input.rows.origin(index).out : dense_row;
    const i64 out_step = last ? pass.input.rows.out_step : 1;

    // Each sub-group takes a stretch of the tile. Padding has the last digit, and so stays last.
    const i64 first = i64(tile) * kTile + g.sub_group() * (kSubGroup * kItems) + g.lane();
    const int filled = int(least<i64>(kTile, row.length - i64(tile) * kTile));
    K items[kItems];
    u32 places[kItems];
    const int real = row.load(items, first, kSubGroup);
    u32 moved[kItems];
    if constexpr (kIndices) {
#pragma unroll
      for (int j = 0; j < kItems; ++j) moved[j] = u32(first) + j * kSubGroup;
      if (positions)
        Row<u32>::of_keys(positions + dense_row, row.length).load(moved, first, kSubGroup);
    }
    // Item d looks after digit d.
    const u32 in_row = pass.totals[index * kSortBins + g.id()];
    const u32 earlier = pass.lead(index, g.id(), tile) +
                        (pass.chunks > 1 ? pass.count(index, g.id(), tile / pass.chunk_tiles) : 0);
    digits_of(codec, items, places);
    if (!kIndices && real < kItems) {
#pragma unroll
      for (int j = 0; j < kItems; ++j) places[j] = j < real ? places[j] : kSortBins - 1;
    }
    rank(g, local, places, in_row, earlier);

#pragma unroll
    for (int j = 0; j < kItems; ++j) local.keys[places[j]] = items[j];
    g.barrier();
    u32 targets[kItems];
#pragma unroll
    for (int j = 0; j < kItems; ++j) items[j] = local.keys[j * kGroup + g.id()];
    if constexpr (kIndices) {
      g.barrier();
#pragma unroll
      for (int j = 0; j < kItems; ++j) local.positions[places[j]] = moved[j];
    }
    digits_of(codec, items, targets);
#pragma unroll
    for (int j = 0; j < kItems; ++j) targets[j] = local.bases[targets[j]] + j * kGroup + g.id();
    if (keys_out) write(g, keys_out + out_row, out_step, targets, items, filled);

    if constexpr (kIndices) {
      g.barrier();
#pragma unroll
      for (int j = 0; j < kItems; ++j) moved[j] = local.positions[j * kGroup + g.id()];
      if (last && indices_out.wide) {
        write(g, static_cast<i64 *>(indices_out.data) + out_row, out_step, targets, moved, filled);
      } else {
        write(g, (last ? static_cast<u32 *>(indices_out.data) : positions_out) + out_row, out_step,
              targets, moved, filled);
      }
    }
  }

private:
  SEL_DEVICE void digits_of(const Codec<K> &codec, const K (&items)[kItems],
                            u32 (&digits)[kItems]) const {
    K keys[kItems];
    if (!kIndices) codec.encode(items, keys, std::integral_constant<int, kItems>{});
#pragma unroll
    for (int j = 0; j < kItems; ++j) digits[j] = pass.digit(kIndices ? items[j] : keys[j]);
  }

  // Replaces each digit by the element's place in the sorted tile, and sets `local.bases`.
  template <class G>
  SEL_DEVICE void rank(G &g, Local &local, u32 (&places)[kItems], u32 in_row, u32 earlier) const {
    u16 *offsets = local.offsets[g.sub_group()];
    u32 *peers = local.peers[g.sub_group()];
#pragma unroll
    for (int d = 0; d < kSortBins; d += kSubGroup) offsets[d + g.lane()] = peers[d + g.lane()] = 0;
    g.sub_barrier();
    const u32 own = 1u << g.lane();
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      const u32 digit = places[j];
      g.local_or(&peers[digit], own);
      g.sub_barrier();
      const u32 lanes = peers[digit];
      const u32 before = offsets[digit] + count_bits(lanes & (own - 1));
      g.sub_barrier();
      if (lanes >> g.lane() == 1) { // the last lane with this digit
        offsets[digit] = before + 1;
        peers[digit] = 0;
      }
      g.sub_barrier();
      places[j] = before << 8 | digit;
    }
    g.barrier();

    u32 counts[kSubGroups], total = 0;
#pragma unroll
    for (int s = 0; s < kSubGroups; ++s) total += counts[s] = local.offsets[s][g.id()];
    // One scan gives the digit's start in the row and in the tile.
    const u64 starts = group_scan(g, u64(in_row) << 32 | total, local.sums);
    u32 start = u32(starts);
    local.bases[g.id()] = u32(starts >> 32) + earlier - start;
#pragma unroll
    for (int s = 0; s < kSubGroups; ++s) {
      local.offsets[s][g.id()] = start;
      start += counts[s];
    }
    g.barrier();
#pragma unroll
    for (int j = 0; j < kItems; ++j) places[j] = offsets[places[j] & 0xff] + (places[j] >> 8);
  }

  template <class G, class Out, class T>
  static SEL_DEVICE void write(G &g, Out *row, i64 step, const u32 (&targets)[kItems],
                               const T (&items)[kItems], int filled) {
    if (filled == kTile && step == 1) {
#pragma unroll
      for (int j = 0; j < kItems; ++j) row[targets[j]] = items[j];
    } else {
#pragma unroll
      for (int j = 0; j < kItems; ++j) {
        if (j * kGroup + g.id() < filled) row[targets[j] * step] = items[j];
      }
    }
  }
};

} // namespace sel
