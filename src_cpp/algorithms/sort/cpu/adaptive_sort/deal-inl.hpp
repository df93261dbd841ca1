// Sorts a long row of 8-byte items, which vectors compare slowly, with few comparisons. One scatter
// deals them into buckets that fit in the cache. In each bucket, a second deals them into about as
// many slots as there are items, and that leaves every item near its place.
#if defined(SEL_ADAPTIVE_SORT_DEAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_DEAL_INL
#undef SEL_ADAPTIVE_SORT_DEAL_INL
#else
#define SEL_ADAPTIVE_SORT_DEAL_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/bins-inl.hpp"

#include <algorithm>
#include <bit>
#include <hwy/highway.h>
#include <hwy/per_target.h>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::sorting {

// VQSort is then twice as fast. It beats the slots, and the buckets too but for very long rows.
// It takes AVX-512 on more CPUs than this code does, so only Highway's own library can tell.
inline bool sorts_with_avx512() { return hwy::VectorBytes() >= 64; }

inline bool dealing_pays(const host_adaptive_sort::SortSizes &sizes, i64 length) {
  constexpr i64 kAvx512Ratio = 64;
  return sizes.buckets && (length / kAvx512Ratio >= sizes.deal_length || !sorts_with_avx512());
}

// A rising map from items to buckets of about one size. The range of a sample is cut into cells. A
// cell gets buckets by its share of the sample, and spreads its items evenly over them.
class BucketMap {
public:
  // `ignored` are the low bits of an item that must not decide its bucket.
  BucketMap(const u64 *sample, i64 size, i64 buckets, u64 ignored, host_adaptive_sort::Cell *cells)
      : cells_(cells), kept_(~ignored), low_(sample[size / kOutliers] & kept_),
        high_(sample[size - 1 - size / kOutliers] & kept_),
        lift_(64 - bit_length((high_ - low_) | 1)),
        drop_(kFractionBits + bit_length(size / buckets) - 1) {
    std::fill_n(cells, host_adaptive_sort::kCells, host_adaptive_sort::Cell{0, 0});
    // The last of the sample is left out, so that no rank reaches `size`.
#pragma clang loop vectorize(disable)
    for (i64 s = 0; s + 1 < size; ++s) ++cells[code(sample[s]) >> kFractionBits].slope;
    for (u32 c = 0, before = 0; c < host_adaptive_sort::kCells; before += cells[c++].slope)
      cells[c].offset = (before - c * cells[c].slope) << kFractionBits;
  }

  // The item's cell, above its place within that cell.
  HWY_INLINE u32 code(u64 item) const {
    return u32((clamped(item & kept_, low_, high_) - low_) << lift_ >> (64 - kCodeBits));
  }

  // The sum is an estimate of the item's rank in the sample, in fixed point. Its terms wrap round.
  HWY_INLINE u32 bucket(u32 code) const {
    const host_adaptive_sort::Cell &cell = cells_[code >> kFractionBits];
    return (cell.offset + cell.slope * code) >> drop_;
  }

private:
  static constexpr int kFractionBits = 16;
  static constexpr int kCodeBits =
      kFractionBits + std::countr_zero(u32(host_adaptive_sort::kCells));
  // One sample in so many, at each end, sets no range.
  static constexpr int kOutliers = 2 * host_adaptive_sort::kMostBuckets;
  static_assert(host_adaptive_sort::kMostBuckets * host_adaptive_sort::kSamplesPerBucket <=
                1 << (32 - kFractionBits));

  const host_adaptive_sort::Cell *cells_;
  u64 kept_;
  u64 low_;
  u64 high_;
  int lift_;
  int drop_;
};

// An insertion sort of `from` into `to`, for at least three items that are nearly in order. Returns
// false as soon as they prove not to be.
inline bool settle(const u64 *from, i64 count, u64 *to) {
  // The two greatest so far stay in registers, so that short moves take no branch.
  u64 second = least(from[0], from[1]), top = greatest(from[0], from[1]), placed = 0;
  i64 moves = 0;
  for (i64 i = 0; i + 2 < count; ++i) {
    const u64 item = from[i + 2], lower = least(top, item), lowest = least(second, lower);
    top = greatest(top, item);
    second = greatest(second, lower);
    if (HWY_LIKELY(lowest >= placed)) {
      to[i] = placed = lowest;
      continue;
    }
    i64 at = i;
    for (; at > 0 && to[at - 1] > lowest; --at) to[at] = to[at - 1];
    to[at] = lowest;
    if ((moves += i - at) > i / 2 + 64) return false;
  }
  to[count - 2] = second;
  to[count - 1] = top;
  return true;
}

// `spare` has room for twice `room` items.
inline void sort_bucket(u64 *items, i64 count, u64 *spare, i64 room) {
  if (count < 64 || count > room || sorts_with_avx512()) return sort_keys(items, count);
  const Ends<u64> ends = Ends<u64>().with(items, count);
  const u64 low = ends.low;
  const int shift = bit_length(ends.span() / (2 * count));
  const i64 slots = i64(ends.span() >> shift) + 1; // from `count` to twice that, if the span allows
  u32 *next = reinterpret_cast<u32 *>(spare + room);
  std::fill_n(next, slots, 0);
#pragma clang loop vectorize(disable) unroll_count(4)
  for (i64 i = 0; i < count; ++i) ++next[(items[i] - low) >> shift];
  u32 sum = 0;
#pragma clang loop vectorize(disable) unroll_count(8)
  for (i64 slot = 0; slot < slots; ++slot) sum += std::exchange(next[slot], sum);
#pragma clang loop vectorize(disable) unroll_count(4)
  for (i64 i = 0; i < count; ++i) {
    const u64 item = items[i];
    spare[next[(item - low) >> shift]++] = item;
  }
  if (settle(spare, count, items)) return;
  std::copy_n(spare, count, items);
  sort_keys(items, count);
}

// As sort_by_splitting. Returns false, with nothing finished, if too much of the row would crowd
// into large buckets, or if it has changed.
template <class K, class Make, class Finish>
bool sort_by_dealing(Source<K> &source, const host_adaptive_sort::SortSizes &sizes,
                     const host_adaptive_sort::Space &space, u64 *items, u64 ignored, Make make,
                     Finish finish) {
  const i64 size = sizes.buckets * host_adaptive_sort::kSamplesPerBucket;
  const u64 *sample = space.sample;
  take_sample(source.row, make, space.sample, size);
  const BucketMap map(sample, size, sizes.buckets, ignored, space.cells);

  constexpr i64 kReach =
      host_adaptive_sort::kSamplesPerBucket * host_adaptive_sort::kBucketSlack / 2;
  i64 crowded = 0;
  for (i64 s = 0; s + kReach < size; s += kReach)
    crowded += map.bucket(map.code(sample[s])) == map.bucket(map.code(sample[s + kReach]));
  if (crowded * kReach * greatest(source.threads, 3) > size) return false;

  const auto label = [map, make](const K *keys, i64 first, int count, u32 *labels) {
    const BucketMap own = map; // the stores cannot alias a copy
    for (int i = 0; i < count; ++i) labels[i] = own.code(make(keys[i], first + i));
#pragma clang loop vectorize(disable) unroll_count(4)
    for (int i = 0; i < count; ++i) labels[i] = own.bucket(labels[i]);
  };
  const Bins bins(source, label, sizes.buckets, space.tables);
  if (!bins.scatter(items, make)) return false;
  share(source.threads, sizes.buckets, [&](int worker, i64 bucket) {
    const i64 begin = bins.start(bucket), end = bins.start(bucket + 1);
    sort_bucket(items + begin, end - begin, space.spares + worker * sizes.spare_pitch(),
                sizes.bucket_room);
    finish(begin, end);
  });
  return true;
}

} // namespace sel::HWY_NAMESPACE::sorting
HWY_AFTER_NAMESPACE();

#endif
