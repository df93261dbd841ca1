// Highway's VQSort. Threads that share a row first split it into buckets between sampled items.
#if defined(SEL_ADAPTIVE_SORT_SPLIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_SPLIT_INL
#undef SEL_ADAPTIVE_SORT_SPLIT_INL
#else
#define SEL_ADAPTIVE_SORT_SPLIT_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/source-inl.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::sorting {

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
void split_block(T *items, int count, const T *splitters, int first, int buckets,
                 const Emit &emit) {
  if (buckets == 1) return emit(first, items, count);
  T high[4 * kHostBlock + 64];
  const int lows = split_items(items, count, splitters[first + buckets / 2], items, high);
  split_block(items, lows, splitters, first, buckets / 2, emit);
  split_block(high, count - lows, splitters, first + buckets / 2, buckets / 2, emit);
}

template <class T> HWY_INLINE i64 count_less(const T *items, i64 count, T bound) {
  if constexpr (sizeof(T) <= 8) {
    return count_if(items, count, [bound](T item) { return item < bound; });
  } else {
    i64 total = 0;
    for (i64 i = 0; i < count; ++i)
      total += (items[i].hi < bound.hi) | ((items[i].hi == bound.hi) & (items[i].lo < bound.lo));
    return total;
  }
}

// `make(key, index)` gives an item. `finish(begin, end)` is called for each sorted stretch of
// `items`. Items that differ only in the low bits `ignored` end in the same stretch.
template <class K, class T, class Make, class Finish>
void sort_by_splitting(Source<K> &source, T *items, u64 ignored, Make make, Finish finish) {
  const Row<K> &row = source.row;
  const int threads = source.threads;
  const auto read = [&](i64 begin, i64 end, T *to) {
    source.read(begin, end, [=](const K *keys, i64 first, int count) {
      for (int i = 0; i < count; ++i) to[first - begin + i] = make(keys[i], first + i);
    });
  };
  const auto sort_alone = [&] {
    read(0, row.length, items);
    sort_keys(items, row.length);
    finish(0, row.length);
  };
  if (threads == 1) return sort_alone();

  constexpr int kMaxBuckets = 64, kBucketsPerThread = 4, kSamples = 4096, kBatch = 4 * kHostBlock;
  const int buckets =
      threads == 2 ? 2
                   : least(int(std::bit_ceil(unsigned(threads))) * kBucketsPerThread, kMaxBuckets);
  T sample[kSamples], splitters[kMaxBuckets];
  const i64 samples = least<i64>(kSamples, row.length);
  take_sample(row, make, sample, samples);
  for (int b = 0; b < buckets; ++b) {
    splitters[b] = sample[b * samples / buckets];
    if constexpr (std::is_same_v<T, u64>) splitters[b] &= ~ignored;
  }

  // Two neighbouring buckets fill one stretch from its two ends, so only the bounds of the pairs
  // have to be counted beforehand. With one pair there are none.
  std::atomic<i64> next[kMaxBuckets] = {};
  next[buckets - 1] = row.length;
  if (buckets > 2) {
    share_row(threads, pieces_for(threads), row.length, [&](i64, i64 begin, i64 end) {
      i64 own[kMaxBuckets] = {};
      T block[kHostBlock];
      for (i64 first = begin; first < end; first += kHostBlock) {
        const i64 count = least<i64>(kHostBlock, end - first);
        read(first, first + count, block);
        for (int b = 2; b < buckets; b += 2) own[b] += count_less(block, count, splitters[b]);
      }
      for (int b = 2; b < buckets; b += 2) next[b] += own[b], next[b - 1] += own[b];
    });
  }
  i64 outer[kMaxBuckets];
  std::copy_n(next, buckets, outer);

  touch_pages(threads, items, row.length);
  share(threads, ceil_div(row.length, kBatch), [&](int, i64 batch) {
    T block[kBatch + 64];
    const i64 begin = batch * kBatch, end = least(begin + kBatch, row.length);
    read(begin, end, block);
    split_block(block, int(end - begin), splitters, 0, buckets,
                [&](int b, const T *dealt, int count) {
                  const i64 at = b % 2 ? next[b] -= count : next[b].fetch_add(count);
                  if (at >= 0 && at + count <= row.length) std::copy_n(dealt, count, items + at);
                });
  });
  // A pair's buckets fail to meet only if the row has changed since it was counted.
  for (int b = 0; b < buckets; b += 2) {
    if (next[b] != next[b + 1]) return sort_alone();
  }
  share(threads, buckets, [&](int, i64 b) {
    const i64 begin = least<i64>(outer[b], next[b]), end = greatest<i64>(outer[b], next[b]);
    sort_keys(items + begin, end - begin);
    finish(begin, end);
  });
}

} // namespace sel::HWY_NAMESPACE::sorting
HWY_AFTER_NAMESPACE();

#endif
