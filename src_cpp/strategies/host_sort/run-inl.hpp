// The strategy is described in plan.hpp.
#if defined(SEL_HOST_SORT_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_SORT_RUN_INL
#undef SEL_HOST_SORT_RUN_INL
#else
#define SEL_HOST_SORT_RUN_INL
#endif

#include "core/sampling.hpp"
#include "simd/coarse-inl.hpp"
#include "simd/codec-inl.hpp"
#include "simd/rows-inl.hpp"
#include "strategies/host_sort/plan.hpp"

#include <atomic>
#include <cstring>
#include <hwy/highway.h>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Moves the items less than `splitter` to `low` and the rest to `high`; returns how many went low.
// Either may be `items` itself. Both have room for a vector more than they get.
template <class T>
HWY_INLINE int split_items(const T *items, int count, T splitter, T *low, T *high) {
  int lows = 0, i = 0;
  if constexpr (sizeof(T) <= 8) {
    const Tag<T> d;
    for (; i + int(hn::Lanes(d)) <= count; i += hn::Lanes(d)) {
      const auto v = hn::LoadU(d, items + i);
      const auto less = hn::Lt(v, hn::Set(d, splitter));
      hn::CompressStore(v, hn::Not(less), d, high + i - lows);
      lows += int(hn::CompressStore(v, less, d, low + lows));
    }
  }
  for (; i < count; ++i) {
    const T item = items[i];
    high[i - lows] = low[lows] = item;
    lows += item < splitter;
  }
  return lows;
}

// Splits a block, in L1, over the buckets [first, first + buckets).
template <class T, class Emit>
void deal(T *items, int count, const T *splitters, int first, int buckets, const Emit &emit) {
  if (buckets == 1) return emit(first, items, count);
  T high[4 * kHostBlock + 64];
  const int lows = split_items(items, count, splitters[first + buckets / 2], items, high);
  deal(items, lows, splitters, first, buckets / 2, emit);
  deal(high, count - lows, splitters, first + buckets / 2, buckets / 2, emit);
}

// How many of a block's items are less than the splitter, from the keys alone.
template <class K, class T>
HWY_INLINE i64 count_before(const K *keys, i64 first, int count, T splitter) {
  K bound;
  i64 early = 0; // elements that come before the splitter's own, and so win a tie with it
  if constexpr (std::is_same_v<K, T>) {
    bound = splitter;
  } else {
    bound = K(Packing<T>::key(splitter));
    early = clamped<i64>(Packing<T>::index(splitter) - first, 0, count);
  }
  return count_if(keys, early, [bound](K key) { return key <= bound; }) +
         count_if(keys + early, count - early, [bound](K key) { return key < bound; });
}

// `make(key, index)` gives an item. `finish(begin, end)` is called for each sorted stretch of
// `items`. Returns whether keys lose any bits of this row.
template <class K, class T, class Make, class Finish>
bool sort_items(const RowTask<K> &task, T *items, Make make, Finish finish) {
  const Row<K> &row = task.row;
  std::atomic<bool> lossy = row.codec.floating && !row.stride.is_unit();
  const auto read = [&](i64 begin, i64 end, T *to) {
    for_each_block(row, begin, end, [&](const K *keys, i64 first, int count) {
      for (int i = 0; i < count; ++i) to[first - begin + i] = make(keys[i], first + i);
      if (task.output.values && !lossy && is_lossy(row.codec, row.data + first, count))
        lossy = true;
      return true;
    });
  };
  const auto sort_alone = [&]() -> bool {
    read(0, row.length, items);
    sort_keys(items, row.length);
    finish(0, row.length);
    return lossy;
  };
  if (task.threads == 1) return sort_alone();

  constexpr int kMaxBuckets = 64, kSamples = 4096, kBatch = 4 * kHostBlock;
  const int buckets =
      task.threads == 2
          ? 2
          : least(int(std::bit_ceil(unsigned(task.threads))) * kBucketsPerThread, kMaxBuckets);
  T sample[kSamples], splitters[kMaxBuckets];
  const Sampling sampling{least<i64>(kSamples, row.length), 1,
                          greatest<i64>(row.length / kSamples, 1)};
  for (int s = 0; s < sampling.size; ++s)
    sample[s] = make(row.key(sampling.index(s)), sampling.index(s));
  sort_keys(sample, sampling.size);
  for (int b = 0; b < buckets; ++b) splitters[b] = sample[b * sampling.size / buckets];

  // Two neighbouring buckets fill one stretch from its two ends, so only the bounds of the pairs
  // have to be counted beforehand. With one pair there are none.
  std::atomic<i64> next[kMaxBuckets] = {};
  next[buckets - 1] = row.length;
  if (buckets > 2) {
    share_row(task.threads, pieces_for(task.threads), row.length, [&](i64, i64 begin, i64 end) {
      i64 own[kMaxBuckets] = {};
      for_each_block(row, begin, end, [&](const K *keys, i64 first, int count) {
        for (int b = 2; b < buckets; b += 2)
          own[b] += count_before(keys, first, count, splitters[b]);
        return true;
      });
      for (int b = 2; b < buckets; b += 2) next[b] += own[b], next[b - 1] += own[b];
    });
  }
  i64 outer[kMaxBuckets];
  std::copy_n(next, buckets, outer);

  // Fresh pages are faulted in by one thread each; while dealing, all would wait for the same one.
  share_row(task.threads, task.threads, row.length, [&](i64, i64 begin, i64 end) {
    for (i64 i = begin; i < end; i += 4096 / sizeof(T)) items[i] = T{};
  });
  share(task.threads, ceil_div(row.length, kBatch), [&](int, i64 batch) {
    T block[kBatch + 64];
    const i64 begin = batch * kBatch, end = least(begin + kBatch, row.length);
    read(begin, end, block);
    deal(block, int(end - begin), splitters, 0, buckets, [&](int b, const T *dealt, int count) {
      const i64 at = b % 2 ? next[b] -= count : next[b].fetch_add(count);
      if (at >= 0 && at + count <= row.length) std::copy_n(dealt, count, items + at);
    });
  });
  // A pair's buckets fail to meet only if the row has changed since it was counted.
  for (int b = 0; b < buckets; b += 2) {
    if (next[b] != next[b + 1]) return sort_alone();
  }
  share(task.threads, buckets, [&](int, i64 b) {
    const i64 begin = least<i64>(outer[b], next[b]), end = greatest<i64>(outer[b], next[b]);
    sort_keys(items + begin, end - begin);
    finish(begin, end);
  });
  return lossy;
}

template <class K> void sort_values(const RowTask<K> &task) {
  K *values = task.output.values;
  const auto decode = [&](i64 begin, i64 end) {
    decode_keys(task.row.codec, values + begin, values + begin, end - begin);
  };
  if (sort_items(task, values, [](K key, i64) { return key; }, decode))
    restore_shared(task.row, values, 1);
}

template <class K, class E> void sort_indices(const RowTask<K> &task) {
  const Indices indices = task.output.indices;
  E *entries = static_cast<E *>(sizeof(E) == 8 && indices.wide ? indices.data : task.scratch);
  sort_items(
      task, entries, [](K key, i64 index) { return Packing<E>::pack(key, index); },
      [&](i64 begin, i64 end) {
        for (i64 i = begin; i < end; ++i) indices.set(i, Packing<E>::index(entries[i]));
      });
}

// Writes the indices of counted bytes, given where each piece's first of each key belongs.
inline void place_indices(const RowTask<u8> &task, int pieces, const i64 (*offsets)[256]) {
  const i64 length = task.row.length;
  std::atomic<bool> changed = false;
  share_row(task.threads, pieces, length, [&](i64 piece, i64 begin, i64 end) {
    const Indices indices = task.output.indices;
    i64 next[256];
    std::copy_n(offsets[piece], 256, next);
    for_each_block(task.row, begin, end,
                   [&, last = length - 1](const u8 *keys, i64 first, int count) {
                     for (int i = 0; i < count; ++i)
                       indices.set(least(next[keys[i]]++, last), first + i);
                     return true;
                   });
    // Each key's indices end where the next piece's start, or else the next key's.
    const bool is_last = piece + 1 == pieces;
    if (!std::equal(next, next + 256 - is_last, is_last ? offsets[0] + 1 : offsets[piece + 1]))
      changed = true;
  });
  // A row that has changed since it was counted leaves gaps, and any order will do for it.
  for (i64 i = 0, end = changed ? length : 0; i < end; ++i) task.output.indices.set(i, i);
}

// Bytes are counted. Each piece of the row gets its own offsets, which keeps the sort stable.
inline void count_sort(const RowTask<u8> &task) {
  constexpr int kMaxPieces = 32;
  const int pieces = least(task.threads, kMaxPieces);
  i64 offsets[kMaxPieces][256];
  std::memset(offsets, 0, pieces * sizeof offsets[0]);
  share_row(task.threads, pieces, task.row.length, [&](i64 piece, i64 begin, i64 end) {
    i64 tables[4][256] = {};
    for_each_block(task.row, begin, end, [&](const u8 *keys, i64, int count) {
      // Four tables, so that equal neighbours do not wait for each other's increments.
      int i = 0;
#pragma clang loop vectorize(disable)
      for (; i + 4 <= count; i += 4) {
        for (int j = 0; j < 4; ++j) ++tables[j][keys[i + j]];
      }
      for (; i < count; ++i) ++tables[0][keys[i]];
      return true;
    });
    for (int key = 0; key < 256; ++key)
      offsets[piece][key] = tables[0][key] + tables[1][key] + tables[2][key] + tables[3][key];
  });
  i64 total = 0;
  for (int key = 0; key < 256; ++key) {
    const i64 start = total;
    for (int piece = 0; piece < pieces; ++piece) total += std::exchange(offsets[piece][key], total);
    if (task.output.values)
      std::memset(task.output.values + start, task.row.codec.decode(u8(key)), total - start);
  }
  if (!task.output.values) place_indices(task, pieces, offsets);
}

template <class K> void run_strategy(const host_sort::Strategy &plan, const Job<op::Sort> &job) {
  for_each_row<K>(plan, job, [&](const RowTask<K> &task) {
    if constexpr (sizeof(K) == 1) {
      count_sort(task);
    } else if (!job.request.has_indices()) {
      sort_values(task);
    } else if (plan.packs_narrow(job)) {
      if constexpr (sizeof(K) <= 4) sort_indices<K, u64>(task);
    } else if (plan.sorts_coarsely(job)) {
      const Indices indices = task.output.indices;
      u64 *order = static_cast<u64 *>(indices.wide ? indices.data : task.scratch);
      if constexpr (sizeof(K) == 8) order_coarsely(task.row, order);
      if (!indices.wide) std::copy_n(order, task.row.length, static_cast<i32 *>(indices.data));
    } else {
      sort_indices<K, hwy::uint128_t>(task);
    }
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
