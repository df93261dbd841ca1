// The strategy is described in plan.hpp.
#include "algorithms/partition/cpu/plan.hpp"
#include "algorithms/partition/pivots.hpp"
#include "primitives/cpu/counting-inl.hpp"
#include "primitives/cpu/rows-inl.hpp"

#include <algorithm>
#include <hwy/highway.h>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// The classes of one row, as ranges of keys. Those that equal pivots would leave empty are left
// out.
template <class K> struct KeyClasses {
  static constexpr int kMost = 2 * op::Partition::kMaxPivots + 1;

  K lows[kMost] = {0};
  int count = 1;

  KeyClasses(const RowTask<K> &task, const partition::Pivots<K> &pivots) {
    for (int p = 0; p < pivots.count; ++p) {
      const K key = task.row.codec.encode(pivots.of(task.out, p));
      for (const K low : {key, K(key + 1)}) {
        if (low > lows[count - 1]) lows[count++] = low;
      }
    }
  }

  K high(int c) const { return c + 1 < count ? K(lows[c + 1] - 1) : kMaxKey<K>; }

  // The class of all of a block's keys, as is usual in a presorted row, or else `count`.
  HWY_INLINE int common_to(const K *keys, int size) const {
    const int c = int(std::upper_bound(lows, lows + count, keys[0]) - lows) - 1;
    const auto is_outside = [low = lows[c], span = K(high(c) - lows[c])](K key) {
      return K(key - low) > span;
    };
    const int probed = least(size, 32);
    return count_if(keys + size - probed, probed, is_outside) || count_if(keys, size, is_outside)
               ? count
               : c;
  }
};

// Adds the elements of class c in [begin, end) to counts[c].
template <class K>
void count_classes(const Row<K> &row, i64 begin, i64 end, const KeyClasses<K> &classes,
                   i64 *counts) {
  for_each_block(row, begin, end, [&](const K *keys, i64, int count) {
    if (const int c = classes.common_to(keys, count); c < classes.count) {
      counts[c] += count;
      return true;
    }
    i64 before = 0;
    for (int c = 0; c < classes.count; ++c) {
      const auto is_within = [high = classes.high(c)](K key) { return key <= high; };
      const i64 within = c + 1 < classes.count ? count_if(keys, count, is_within) : count;
      counts[c] += within - before;
      before = within;
    }
    return true;
  });
}

// Copies the items whose keys are from `low` to `high`, and returns their number. Both blocks are
// padded, and `kept` has room for a padded block.
template <class K>
HWY_INLINE i64 keep_range(const K *keys, const K *items, int count, K low, K high, K *kept) {
  const Tag<K> d;
  const auto lows = hn::Set(d, low), spans = hn::Set(d, K(high - low));
  const int padded = int(round_up(count, 64));
  i64 found = 0;
#pragma unroll 4
  for (int i = 0; i < padded; i += hn::Lanes(d)) {
    const auto within = hn::Le(hn::Sub(hn::Load(d, keys + i), lows), spans);
    found += hn::CompressStore(hn::LoadU(d, items + i), within, d, kept + found);
  }
  return high == kMaxKey<K> ? found - (padded - count) : found;
}

// Class c of [begin, end) goes to the places from next[c] up to ends[c].
template <class K>
void move_classes(const RowTask<K> &task, i64 begin, i64 end, const KeyClasses<K> &classes,
                  i64 *next, const i64 *ends) {
  const Row<K> &row = task.row;
  K *values = task.output.values;
  i64 *indices = static_cast<i64 *>(task.output.indices.data);
  // What moves is an element's bits, or its place in the block.
  alignas(64) K own_items[kHostBlock], kept[kHostBlock];
  std::iota(own_items, own_items + kHostBlock, K(0));
  for_each_block(row, begin, end, [&](const K *keys, i64 first, int count) {
    const K *items = own_items;
    if (values && count == kHostBlock && row.stride.is_unit()) {
      items = row.data + first;
    } else if (values) {
      read_keys(Row<K>{row.data, row.length, row.stride, {}}, first, count, own_items);
    }
    if (const int c = classes.common_to(keys, count); c < classes.count) {
      const i64 moved = least<i64>(count, ends[c] - next[c]);
      if (values) std::copy_n(items, moved, values + next[c]);
      if (indices) std::iota(indices + next[c], indices + next[c] + moved, first);
      next[c] += moved;
      return true;
    }
    for (int c = 0; c < classes.count; ++c) {
      const i64 room = ends[c] - next[c];
      if (room == 0) continue;
      K *to = values && room >= kHostBlock ? values + next[c] : kept;
      const i64 moved =
          least(keep_range(keys, items, count, classes.lows[c], classes.high(c), to), room);
      if (indices) {
        i64 *own = indices + next[c];
        for (i64 i = 0; i < moved; ++i) own[i] = first + kept[i];
      } else if (to == kept) {
        std::copy_n(kept, moved, values + next[c]);
      }
      next[c] += moved;
    }
    return true;
  });

  for (int c = 0; c < classes.count; ++c) {
    for (i64 i = next[c]; i < ends[c]; ++i) task.output.store(i, row, row.key(0), 0);
  }
}

template <class K> void partition_row(const RowTask<K> &task, const KeyClasses<K> &classes) {
  constexpr int kMaxPieces = 128, kPitch = 16; // so that no two pieces count in one cache line
  alignas(kCacheLine) i64 tables[kMaxPieces * kPitch], starts[kPitch];
  const int pieces = least(pieces_for(task.threads), kMaxPieces);
  const BinCounts<i64> counts{task.threads, pieces, task.row.length, classes.count,
                              tables,       kPitch, starts};
  counts.count(
      [&](i64 *table, i64 begin, i64 end) { count_classes(task.row, begin, end, classes, table); });
  counts.for_each_piece([&](int piece, i64 begin, i64 end) {
    i64 next[kPitch], ends[kPitch];
    counts.beginnings(piece, next);
    counts.beginnings(piece + 1, ends);
    move_classes(task, begin, end, classes, next, ends);
  });
}

template <class K>
void run_strategy(const host_partition::Strategy &plan, const Job<op::Partition> &job) {
  if constexpr (sizeof(K) > 1) {
    const partition::Pivots<K> pivots(job);
    for_each_row<K>(plan, job, [&](const RowTask<K> &task) {
      partition_row(task, KeyClasses<K>(task, pivots));
    });
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
