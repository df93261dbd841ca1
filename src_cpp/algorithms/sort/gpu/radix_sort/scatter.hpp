// The radix sort's move: a group sorts a tile by one digit in local memory, and writes each digit's
// run to its place in the row. The phases are:
//
//   take_ticket   finds out which tile is the group's
//   load          reads it into the items' registers
//   counted_run   fetches each digit's counts in the row, as far as they are known beforehand
//   rank          gives each element its place in the sorted tile (bands.hpp), and so in local
//                 memory
//   place_run     works out where each digit's run goes in the row, looking back if it has to
//   write_values  or write_with_indices: neighbouring items write neighbouring elements of a run
//
// If the input changes after it was counted, a run may not fit its place. One that is too long
// overlaps the next, but stays within the row. One that is too short leaves a gap, which in an
// argsort is filled with the index 0.
#pragma once

#include "algorithms/sort/gpu/radix_sort/bands.hpp"
#include "algorithms/sort/gpu/radix_sort/pass.hpp"

namespace sel::radix_sort {

// A group for each tile, so that the groups in flight write next to each other and the cache can
// join their partial lines. With a group for each chunk, a pass took much longer on an H100.
template <class K, bool kIndices> struct Scatter {
  static constexpr int kItems = RadixPass<K>::kItems, kTile = RadixPass<K>::kTile;
  static constexpr int kResident = kIndices ? 2 : 3; // as many as fit without spilling registers

  RadixPass<K> pass;
  const u32 *positions; // as the pass before left them
  K *keys_out;
  u32 *positions_out;
  Indices indices_out;
  bool last; // write the caller's layout, not dense rows

  struct Local {
    union {
      BandCounts counts;
      K keys[kTile];
      u32 positions[kTile];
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
  static_assert(kItems % kBatch == 0);

  struct MovedTile {
    i64 row_number, number;
    Row<K> row;     // in a sort of values, it reads the elements' own bits
    Codec<K> codec; // from those to keys
    int filled;     // its elements. The rest is padding, which has the last digit and stays last
    i64 out_step;
  };

  // The elements that have one digit. Item d looks after digit d.
  struct DigitRun {
    u32 in_row = 0, in_tile;
    u32 earlier = 0; // in the row's tiles before this one
    u32 promised;    // so many of the row's must have been written after this tile, or 0
    u32 start_in_row, start_in_tile;
  };

  // Returns whether there was a tile left.
  template <class G> SEL_DEVICE bool move(G &g, Local &local) const {
    if (!take_ticket(g, local)) return false;
    const MovedTile tile = tile_of(g, local);

    K items[kItems];
    const int real = load(g, tile.row, tile.number, items);
    DigitRun run = counted_run(tile, g.id());

    u32 places[kItems];
    rank(g, local, tile, items, real, run, places);
#pragma unroll
    for (int j = 0; j < kItems; ++j) local.keys[places[j]] = items[j];

    place_run(g, local, tile, run);

    const i64 out_row =
        last ? pass.input.rows.origin(tile.row_number).out : tile.row_number * tile.row.length;
    if constexpr (kIndices) {
      fill_gap(g, tile, run, out_row);
      write_with_indices(g, local, tile, places, out_row);
    } else {
      write_values(g, local, tile, keys_out + out_row);
    }
    return true;
  }

  SEL_DEVICE bool looks_back() const { return pass.offsets == Offsets::looked_back; }

  // Groups that look back take the tiles in order. The barrier also serves to clear the counts.
  template <class G> SEL_DEVICE bool take_ticket(G &g, Local &local) const {
    if (looks_back() && g.id() == 0) local.ticket = g.global_add(pass.space.tickets + pass.turn, 1);
    local.counts.clear(g);
    g.barrier();
    return !(pass.has_few_groups() && local.ticket >= pass.rows.value() * pass.tiles.value());
  }

  template <class G> SEL_DEVICE MovedTile tile_of(G &g, const Local &local) const {
    const i64 out_step = last ? pass.input.rows.out_step : 1;
    const auto [row_number, number] =
        pass.place(looks_back() ? local.ticket : g.index(), pass.tiles, out_step != 1);
    Row<K> row = pass.row(row_number);
    const Codec<K> codec = row.codec;
    if (!kIndices) row.codec = codec.unordered();
    return {row_number, number, row, codec, int(least<i64>(kTile, row.length - number * kTile)),
            out_step};
  }

  // The lanes of a band take the elements of its stretch in turn, which rules out packs. Keys of
  // 64 bits make a wide load as they are. Returns the number of this item's that are real.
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

  // What the kernels of count.hpp have found out about a digit.
  SEL_DEVICE DigitRun counted_run(const MovedTile &tile, int digit) const {
    DigitRun run;
    if (pass.offsets != Offsets::none) run.in_row = pass.total(tile.row_number, digit);
    if (pass.offsets == Offsets::counted)
      run.earlier = pass.before(tile.row_number, digit, tile.number);
    run.promised = kIndices ? promised_up_to(tile, digit, run.in_row) : 0;
    return run;
  }

  // Tiles that look back leave no gaps between them, and later counts are not of the input.
  SEL_DEVICE u32 promised_up_to(const MovedTile &tile, int digit, u32 in_row) const {
    if ((tile.number + 1) * kTile >= pass.input.rows.length) return in_row;
    const bool counts_input = pass.offsets == Offsets::counted && !pass.dense;
    return counts_input ? pass.before(tile.row_number, digit, tile.number + 1) : 0;
  }

  // Sets each element's place in the sorted tile, and the run's count and starts.
  template <class G>
  SEL_DEVICE void rank(G &g, Local &local, const MovedTile &tile, const K (&items)[kItems],
                       int real, DigitRun &run, u32 (&places)[kItems]) const {
    digits_of(tile.codec, items, places);
    if (!kIndices && real < kItems) {
#pragma unroll
      for (int j = 0; j < kItems; ++j) places[j] = j < real ? places[j] : kSortBins - 1;
    }
    run.in_tile = local.counts.rank_in_bands(g, places);
    if (looks_back()) LookBack::post(g, notice(g, tile), run.in_tile);

    const u64 starts = group_scan(g, u64(run.in_row) << 32 | run.in_tile, local.sums); // two in one
    run.start_in_row = u32(starts >> 32), run.start_in_tile = u32(starts);
    local.counts.rank_in_tile(g, places, run.start_in_tile, pass.mask);
  }

  template <class G>
  SEL_DEVICE void place_run(G &g, Local &local, const MovedTile &tile, DigitRun &run) const {
    if (looks_back())
      run.earlier =
          LookBack::sum_before(g, notice(g, tile), u32(tile.number), run.in_tile, pass.turn);
    local.bases[g.id()] =
        pass.offsets == Offsets::none ? 0 : run.start_in_row + run.earlier - run.start_in_tile;
  }

  template <class G>
  SEL_DEVICE void fill_gap(G &g, const MovedTile &tile, const DigitRun &run, i64 out_row) const {
    const u32 padding = g.id() == kSortBins - 1 ? kTile - tile.filled : 0;
    const Indices out = last ? indices_out : Indices{positions_out, false};
#pragma unroll 1
    for (u32 done = run.earlier + run.in_tile - padding; done < run.promised; ++done)
      out.set(out_row + (run.start_in_row + done) * tile.out_step, 0);
  }

  template <class G>
  SEL_DEVICE void write_values(G &g, const Local &local, const MovedTile &tile, K *out) const {
    g.barrier();
#pragma unroll 1
    for (int j = 0; j < kItems; j += kBatch) {
      K batch[kBatch];
      u32 targets[kBatch];
      read_sorted(g, local, tile.codec, j, batch, targets);
      write(out, tile.out_step, targets, batch, tile.filled - slot(g, j));
    }
  }

  // The keys go first, and then the indices take their way through the same local memory.
  template <class G>
  SEL_DEVICE void write_with_indices(G &g, Local &local, const MovedTile &tile,
                                     const u32 (&places)[kItems], i64 out_row) const {
    const i64 step = tile.out_step, length = tile.row.length;
    u32 indices[kItems], targets[kItems];
#pragma unroll
    for (int j = 0; j < kItems; ++j)
      indices[j] = u32(stretch_of(g, tile.number)) + g.lane() % kBand + j * kBand;
    if (pass.dense)
      load(g, Row<u32>::of_keys(positions + tile.row_number * length, length), tile.number,
           indices);
    g.barrier();

#pragma unroll
    for (int j = 0; j < kItems; j += kBatch) {
      K batch[kBatch];
      read_sorted(g, local, tile.codec, j, batch, targets + j);
      if (keys_out) write(keys_out + out_row, step, targets + j, batch, tile.filled - slot(g, j));
    }
    g.barrier();

#pragma unroll
    for (int j = 0; j < kItems; ++j) local.positions[places[j]] = indices[j];
    g.barrier();

#pragma unroll
    for (int j = 0; j < kItems; j += kBatch) {
      const int first = afresh(slot(g, j), tile.filled), left = tile.filled - first;
      u32 batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) batch[i] = local.positions[first + i * kGroup];
      if (last && indices_out.wide) {
        write(static_cast<i64 *>(indices_out.data) + out_row, step, targets + j, batch, left);
      } else {
        u32 *out = last ? static_cast<u32 *>(indices_out.data) : positions_out;
        write(out + out_row, step, targets + j, batch, left);
      }
    }
  }

  // A batch of the sorted tile, and its places in the row.
  template <class G>
  SEL_DEVICE void read_sorted(G &g, const Local &local, const Codec<K> &codec, int first,
                              K (&batch)[kBatch], u32 *targets) const {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) batch[i] = local.keys[slot(g, first + i)];
    digits_of(codec, batch, targets);
    const u32 row_end = u32(pass.input.rows.length) - 1;
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      targets[i] = least(local.bases[targets[i]] + slot(g, first + i), row_end);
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

  template <int N>
  SEL_DEVICE void digits_of(const Codec<K> &codec, const K (&items)[N], u32 *digits) const {
    K keys[N];
    if (!kIndices) codec.encode(items, keys, Unrolled<N>{});
#pragma unroll
    for (int j = 0; j < N; ++j) digits[j] = pass.digit(kIndices ? items[j] : keys[j]);
  }

  template <class G> SEL_DEVICE u32 *notice(G &g, const MovedTile &tile) const {
    return pass.notice(tile.row_number, g.id(), tile.number);
  }
  template <class G> static SEL_DEVICE i64 stretch_of(G &g, i64 tile) {
    return tile * kTile + band_of(g) * (kBand * kItems);
  }
  template <class G> static SEL_DEVICE int slot(G &g, int j) { return j * kGroup + g.id(); }
};

} // namespace sel::radix_sort
