// The radix sort's move: a group sorts a tile by one digit in local memory, and writes each digit's
// run to its place in the row.
//
// If the input changes after it was counted, a run may not fit its place. One that is too long
// overlaps the next, but stays within the row. One that is too short leaves a gap, which in an
// argsort is filled with the index 0.
#pragma once

#include "algorithms/sort/gpu/radix_sort/pass.hpp"
#include "core/slot.hpp"

namespace sel::radix_sort {

// A group for each tile, so that the groups in flight write next to each other and the cache can
// join their partial lines. With a group for each chunk, a pass took much longer on an H100.
template <class K, bool kIndices> struct Scatter {
  static constexpr int kItems = RadixPass<K>::kItems, kTile = RadixPass<K>::kTile;
  static constexpr int kResident = kIndices ? 2 : 3; // as many as fit without spilling registers
  static constexpr int kBand = 16, kBands = kGroup / kBand; // see `rank_in_bands`

  RadixPass<K> pass;
  const u32 *positions; // as the pass before left them
  K *keys_out;
  u32 *positions_out;
  Indices indices_out;
  bool last; // write the caller's layout, not dense rows

  struct Local {
    union {
      K keys[kTile];
      u32 positions[kTile];
      u32 tallies[kBands][kSortBins + kBand]; // neighbouring bands start in different banks
    };
    u32 bases[kSortBins]; // from a place in the sorted tile to its place in the row
    u64 sums[kSubGroups];
    u32 ticket;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    if (pass.length && g.index() * kTile >= *pass.length) return;
    Scatter own = *this;
    if (!own.pass.take_digit()) return;
    while (own.move(g, local) && pass.has_few_groups()) g.barrier();
  }

private:
  static constexpr int kBatch = kPolicy.radix_batch(sizeof(K));
  static constexpr int kCountShift = 22; // the lanes' bits pile up below the count
  static_assert(kItems % kBatch == 0);
  static_assert(kItems <= 1 << (kCountShift - kBand) && kItems * kBand < 1 << (32 - kCountShift));

  // Returns whether there was a tile left.
  template <class G> SEL_DEVICE bool move(G &g, Local &local) const {
    const bool looks_back = pass.offsets == Offsets::looked_back;
    if (looks_back && g.id() == 0) local.ticket = g.global_add(pass.space.tickets + pass.turn, 1);
#pragma unroll
    for (int b = 0; b < kBands; ++b) local.tallies[b][g.id()] = 0;
    g.barrier();
    if (pass.has_few_groups() && local.ticket >= pass.rows.value() * pass.tiles.value())
      return false;
    const i64 out_step = last ? pass.input.rows.out_step : 1;
    const auto [index, tile] =
        pass.place(looks_back ? local.ticket : g.index(), pass.tiles, out_step != 1);
    Row<K> row = pass.row(index);
    const Codec<K> codec = row.codec;
    if (!kIndices) row.codec = codec.unordered();

    // Each band of lanes takes a stretch of the tile. Padding has the last digit, and stays last.
    const i64 stretch = stretch_of(g, tile);
    const int filled = int(least<i64>(kTile, row.length - tile * kTile));
    K items[kItems];
    u32 places[kItems];
    const int real = load(g, row, tile, items);
    // Item d looks after digit d.
    u32 in_row = 0, earlier = 0;
    if (pass.offsets != Offsets::none) in_row = pass.total(index, g.id());
    if (pass.offsets == Offsets::counted) earlier = pass.before(index, g.id(), tile);
    const u32 promised = kIndices ? promised_up_to(index, g.id(), tile, in_row) : 0;
    digits_of(codec, items, places);
    if (!kIndices && real < kItems) {
#pragma unroll
      for (int j = 0; j < kItems; ++j) places[j] = j < real ? places[j] : kSortBins - 1;
    }
    const u32 in_tile = rank_in_bands(g, local, places);
    if (looks_back) LookBack::post(g, pass.notice(index, g.id(), tile), in_tile);
    // One scan gives the digit's start in the row and in the tile.
    const u64 starts = group_scan(g, u64(in_row) << 32 | in_tile, local.sums);
    rank_in_tile(g, local, places, u32(starts));
#pragma unroll
    for (int j = 0; j < kItems; ++j) local.keys[places[j]] = items[j];
    if (looks_back)
      earlier =
          LookBack::sum_before(g, pass.notice(index, g.id(), tile), u32(tile), in_tile, pass.turn);
    local.bases[g.id()] =
        pass.offsets == Offsets::none ? 0 : u32(starts >> 32) + earlier - u32(starts);

    const i64 dense_row = index * row.length;
    const i64 out_row = last ? pass.input.rows.origin(index).out : dense_row;
    if constexpr (kIndices) {
      const u32 padding = g.id() == kSortBins - 1 ? kTile - filled : 0;
      const Indices out = last ? indices_out : Indices{positions_out, false};
#pragma unroll 1
      for (u32 done = earlier + in_tile - padding; done < promised; ++done)
        out.set(out_row + (u32(starts >> 32) + done) * out_step, 0);

      u32 moved[kItems], targets[kItems];
#pragma unroll
      for (int j = 0; j < kItems; ++j) moved[j] = u32(stretch) + g.lane() % kBand + j * kBand;
      if (pass.dense) load(g, Row<u32>::of_keys(positions + dense_row, row.length), tile, moved);
      g.barrier();
#pragma unroll
      for (int j = 0; j < kItems; j += kBatch) {
        K batch[kBatch];
        read(g, local, codec, j, batch, targets + j);
        if (keys_out) write(keys_out + out_row, out_step, targets + j, batch, filled - slot(g, j));
      }
      g.barrier();
#pragma unroll
      for (int j = 0; j < kItems; ++j) local.positions[places[j]] = moved[j];
      g.barrier();
#pragma unroll
      for (int j = 0; j < kItems; j += kBatch) {
        const int first = afresh(slot(g, j), filled);
        u32 batch[kBatch];
#pragma unroll
        for (int i = 0; i < kBatch; ++i) batch[i] = local.positions[first + i * kGroup];
        if (last && indices_out.wide) {
          write(static_cast<i64 *>(indices_out.data) + out_row, out_step, targets + j, batch,
                filled - first);
        } else {
          write((last ? static_cast<u32 *>(indices_out.data) : positions_out) + out_row, out_step,
                targets + j, batch, filled - first);
        }
      }
    } else {
      g.barrier();
#pragma unroll 1
      for (int j = 0; j < kItems; j += kBatch) {
        K batch[kBatch];
        u32 targets[kBatch];
        read(g, local, codec, j, batch, targets);
        write(keys_out + out_row, out_step, targets, batch, filled - slot(g, j));
      }
    }
    return true;
  }

  template <class G> static SEL_DEVICE int band_of(G &g) {
    return kBand == kSubGroup ? g.sub_group() : g.id() / kBand;
  }

  template <class G> static SEL_DEVICE i64 stretch_of(G &g, i64 tile) {
    return tile * kTile + band_of(g) * (kBand * kItems);
  }

  // The lanes of a band take the elements of its stretch in turn, which rules out packs. Keys of
  // 64 bits make a wide load as they are.
  //
  // The CPU runtime's optimiser runs a block load even under a false condition. So this one has
  // none, and reads the `blank` where the row has no whole stretch for it.
  template <class G, class T>
  SEL_DEVICE int load(G &g, const Row<T> &row, i64 tile, T (&keys)[kItems]) const {
    const i64 stretch = stretch_of(g, tile);
    if constexpr (requires { g.load_block(row.data, keys); } && kBand == kSubGroup &&
                  sizeof(T) < 8) {
      const bool whole = stretch + kBand * kItems <= row.length && row.stride.is_unit() &&
                         Pack<T, kPack<T>>::is_aligned(row.data);
      g.load_block(whole ? row.data + stretch : static_cast<const T *>(pass.space.blank), keys);
      if (whole) {
        row.codec.encode(keys, keys, Unrolled<kItems>{});
        return kItems;
      }
    }
    return row.load(keys, stretch, g.lane() % kBand, kBand);
  }

  template <class G> static SEL_DEVICE int slot(G &g, int j) { return j * kGroup + g.id(); }

  // How much of a digit's place in the row this tile must leave written, or 0 if it need not care.
  // Tiles that look back leave no gaps between them, and later counts are not of the input.
  SEL_DEVICE u32 promised_up_to(i64 index, int digit, i64 tile, u32 in_row) const {
    if ((tile + 1) * kTile >= pass.input.rows.length) return in_row;
    const bool counts_input = pass.offsets == Offsets::counted && !pass.dense;
    return counts_input ? pass.before(index, digit, tile + 1) : 0;
  }

  template <int N>
  SEL_DEVICE void digits_of(const Codec<K> &codec, const K (&items)[N], u32 *digits) const {
    K keys[N];
    if (!kIndices) codec.encode(items, keys, Unrolled<N>{});
#pragma unroll
    for (int j = 0; j < N; ++j) digits[j] = pass.digit(kIndices ? items[j] : keys[j]);
  }

  // A batch of the sorted tile, and its places in the row.
  template <class G>
  SEL_DEVICE void read(G &g, const Local &local, const Codec<K> &codec, int first,
                       K (&batch)[kBatch], u32 *targets) const {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) batch[i] = local.keys[slot(g, first + i)];
    digits_of(codec, batch, targets);
    const u32 row_end = u32(pass.input.rows.length) - 1;
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      targets[i] = least(local.bases[targets[i]] + slot(g, first + i), row_end);
  }

  // Puts over each digit the number of the band's earlier elements that have it. Returns the
  // tile's count of this item's digit.
  //
  // A band is 16 lanes, so that one word has room for a count over a bit for each of them. What
  // the lanes add to it in one step then tells each which others share its digit.
  template <class G>
  static SEL_DEVICE u32 rank_in_bands(G &g, Local &local, u32 (&places)[kItems]) {
    u32 *tallies = local.tallies[band_of(g)];
    const u32 own = 1u << g.id() % kBand;
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      const u32 digit = places[j];
      const u32 before = tallies[digit];
      g.sub_barrier();
      g.local_add(&tallies[digit], 1 << kCountShift | own);
      g.sub_barrier();
      const u32 peers = tallies[digit] - before;
      g.sub_barrier();
      places[j] = ((before >> kCountShift) + count_bits(peers & (own - 1))) * kSortBins + digit;
    }
    g.barrier();

    const int digit = afresh(g.id(), places[0]);
    u32 total = 0;
#pragma unroll
    for (int b = 0; b < kBands; ++b) total += local.tallies[b][digit] >> kCountShift;
    return total;
  }

  // Turns those into places in the sorted tile, where this item's digit begins at `start`.
  template <class G>
  SEL_DEVICE void rank_in_tile(G &g, Local &local, u32 (&places)[kItems], u32 start) const {
    const u32 *tallies = local.tallies[band_of(g)];
    const int digit = afresh(g.id(), start);
#pragma unroll
    for (int b = 0; b < kBands; ++b) {
      const u32 count = local.tallies[b][digit] >> kCountShift;
      local.tallies[b][digit] = start;
      start += count;
    }
    g.barrier();
#pragma unroll
    for (int j = 0; j < kItems; ++j) places[j] = tallies[places[j] & pass.mask] + (places[j] >> 8);
    g.barrier();
  }

  // `left` counts the tile's elements from the batch's first on.
  template <class Out, class T>
  static SEL_DEVICE void write(Out *row, i64 step, const u32 *targets, const T (&batch)[kBatch],
                               int left) {
    if (left > (kBatch - 1) * kGroup && step == 1) {
#pragma unroll
      for (int i = 0; i < kBatch; ++i) row[targets[i]] = batch[i];
    } else {
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (i * kGroup < left) row[targets[i] * step] = batch[i];
      }
    }
  }
};

// The last step of an argsort of columns. Scattered among them, each index would be a transaction.
struct Spread {
  const u32 *positions; // dense rows
  Rows rows;
  Slots slots;
  Indices indices;

  SEL_FN void operator()(i64 item) const {
    const Slot slot = slots[item];
    indices.set(rows.origin(slot.row).out + slot.index * rows.out_step,
                positions[slot.row * rows.length + slot.index]);
  }
};

} // namespace sel::radix_sort
