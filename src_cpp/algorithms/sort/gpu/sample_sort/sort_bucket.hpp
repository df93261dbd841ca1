// The sample sort's last step. A group gathers a bucket, sorts it, and writes it to the results.
#pragma once

#include "algorithms/sort/gpu/sample_sort/run_reader.hpp"
#include "primitives/gpu/bin_sort.hpp"

namespace sel::sample_sort {

template <class K, class E> struct SortBucket {
  static constexpr int N = kItems<E>;
  static constexpr int kResident = sizeof(E) == 4 ? 4 : sizeof(E) == 8 ? 2 : 3;

  Input<K> input;
  Output<K> output;
  DealtLevel<E> level;
  Divisor inner; // the rows if the results are columns, which then meet in the cache, or else a
                 // row's buckets

  struct Local {
    BinSort<E, N> sorter;
    RunReader<E> gather;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [outer, within] = inner.divide(g.index());
    const bool columns = input.rows.out_step != 1;
    const i64 row = columns ? within : outer;
    const u32 number = u32(columns ? outer : within);
    const Bucket<E> bucket =
        level.bucket(row, number / u32(level.fan_out), number % u32(level.fan_out));

    // There is one turn, unless the bucket is too long for local memory.
    RowSegment place;
    for (u32 turn = 0;; ++turn) {
      auto here = g.afresh(turn);
      const u32 first = turn * kTile<E>;
      place = local.gather.note_runs(here, local.sorter.words, bucket, {0, 0}, first, ~u32(0));
      if (place.length == 0) return;
      const int count = int(least(place.length - first, kTile<E>));
      E entries[N] = {};
      local.gather.load(here, local.sorter.words, bucket, count, entries);
      local.sorter.sort(here, entries, count);
      write(here, local, afresh(row, turn), place.start + first, 0, count);
      if (place.length - first <= kTile<E>) break;
    }
    if (place.length > kTile<E>) merge_tiles(g, local, row, place);
  }

private:
  static constexpr u32 kHalf = kTile<E> / 2;

  // Writes `count` entries from the slot `first` on as the row's results from `rank` on.
  template <class G>
  SEL_DEVICE void write(G &g, Local &local, i64 index, u32 rank, int first, int count) const {
    const Origin origin = input.rows.origin(index);
    const i64 step = input.rows.out_step, start = origin.out + rank * step;
    const int own = (g.id() - u32(start)) % kGroup; // each sub-group writes whole cache lines
    const E *const entries = &local.sorter.tile[first + own];
    constexpr int kApart = decltype(local.sorter.tile)::padded(kGroup);
    const auto write_all = [&](auto *results, auto result_of) SEL_INLINED {
      results += start + own * step;
      int j = 0;
      for (; step == 1 && (j + 4) * kGroup <= count; j += 4) {
#pragma unroll
        for (int i = j; i < j + 4; ++i) results[i * kGroup] = result_of(entries[i * kApart]);
      }
#pragma unroll 1
      for (; j * kGroup + own < count; ++j)
        results[j * kGroup * step] = result_of(entries[j * kApart]);
    };
    const Row<K> row = input.row(origin);
    if constexpr (kIndexed<E>) {
      const auto index_of = [](E entry) { return entry.index(); };
      if (output.indices.wide) {
        write_all(static_cast<u64 *>(output.indices.data), index_of);
      } else {
        write_all(static_cast<u32 *>(output.indices.data), index_of);
      }
      if (output.values)
        write_all(output.values, [&](E entry) { return row.bits(entry.key(), entry.index()); });
    } else if (row.codec.floating) {
      write_all(output.values, [&](E entry) { return row.codec.decode_float(entry.key()); });
    } else {
      write_all(output.values, [&](E entry) { return row.codec.decode_integer(entry.key()); });
    }
  }

  // The reverse of `write`.
  template <class G>
  SEL_DEVICE void read(G &g, Local &local, i64 index, u32 rank, int first, int count) const {
    const Origin origin = input.rows.origin(index);
    const Row<K> row = input.row(origin);
    constexpr int kBatch = 4;
    for (int slot = g.id(); slot < count; slot += kBatch * kGroup) {
      u32 indices[kBatch] = {};
      K keys[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const i64 at =
            origin.out + (i64(rank) + least(slot + i * kGroup, count - 1)) * input.rows.out_step;
        if constexpr (kIndexed<E>) {
          indices[i] = output.indices.low_word(at);
          keys[i] = row.data[row.stride.wrapped(indices[i])];
        } else {
          keys[i] = output.values[at];
        }
      }
      row.codec.encode(keys, keys, Unrolled<kBatch>{});
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        local.sorter.tile[first + slot + i * kGroup] = E::of(keys[i], indices[i]);
    }
  }

  // Merges a bucket's sorted tiles in place, with a bitonic network whose elements are blocks of
  // half a tile. To compare two blocks is to merge them, and to leave the lesser half in the first.
  template <class G>
  SEL_DEVICE void merge_tiles(G &g, Local &local, i64 row, RowSegment place) const {
    const u32 blocks = (place.length - 1) / kHalf + 1;
    for (u32 sorted = 2; sorted < blocks; sorted *= 2) {
      for (u32 gap = sorted; gap > 0; gap /= 2) {
        for (u32 block = 0; block < blocks; ++block) {
          const u32 other = block ^ (gap == sorted ? 2 * gap - 1 : gap);
          if (block < other && other < blocks) {
            auto here = g.afresh(block);
            merge_blocks(here, local, afresh(row, block), place.start + block * kHalf,
                         place.start + other * kHalf,
                         int(least(place.length - other * kHalf, kHalf)));
          }
        }
      }
    }
  }

  // The second block has `count` entries, and the first is full.
  template <class G>
  SEL_DEVICE void merge_blocks(G &g, Local &local, i64 row, u32 first, u32 second,
                               int count) const {
    g.barrier();
    read(g, local, row, first, 0, kHalf);
    read(g, local, row, second, kHalf, count);
    g.barrier();
    E entries[N];
    const int end = kHalf + count;
    local.sorter.tile.merge(entries, 0, kHalf, end, least(g.id() * N, end));
    g.barrier();
    local.sorter.tile.store(entries, g.id() * N);
    g.barrier();
    write(g, local, row, first, 0, kHalf);
    write(g, local, row, second, kHalf, count);
  }
};

} // namespace sel::sample_sort
