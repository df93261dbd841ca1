// A slice as blocks of keys, and what the ways of plan.hpp compute with.
#if defined(SEL_STATISTICS_BLOCK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_STATISTICS_BLOCK_INL
#undef SEL_STATISTICS_BLOCK_INL
#else
#define SEL_STATISTICS_BLOCK_INL
#endif

#include "algorithms/statistics/reals.hpp"
#include "algorithms/statistics/slices.hpp"
#include "primitives/cpu/selector-inl.hpp"

#include <algorithm>
#include <cstdio>
#include <hwy/highway.h>
#include <stdexcept>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Given the largest magnitude among the weights that count in a slice.
inline void check_weights(const Weights &weights, u64 largest) {
  if (!weights.refuses_bad || !weights.codec.is_bad(largest)) return;
  const int bytes = size_of(weights.type), spare = 64 - 8 * bytes;
  const double weight = !is_float(weights.type) ? double(i64(largest << spare) >> spare)
                        : bytes == 8            ? from_bits<double>(largest)
                        : bytes == 4 ? from_bits<float>(largest)
                                     : widened(u16(largest), weights.type == Type::Float16);
  char message[80];
  std::snprintf(message, sizeof message, "weights must be finite and not negative, but has %g",
                weight);
  throw std::invalid_argument(message);
}

// Up to kHostBlock neighbouring elements of a slice.
template <class K> struct SliceBlock {
  const Slices<K> &slices;
  const Slice &slice;
  i64 first = 0;
  int count = 0;
  alignas(64) K keys[kHostBlock];
  alignas(64) u8 kept[kHostBlock]; // 1 or 0, by `where`

  SliceBlock(const Slices<K> &slices, const Slice &slice) : slices(slices), slice(slice) {
    if (!slices.where.data) std::fill_n(kept, least<i64>(kHostBlock, slice.length), 1);
  }

  // Calls visit() with each block of [begin, end) in place.
  template <class Visit> HWY_INLINE void for_each(i64 begin, i64 end, Visit visit) {
    for (i64 start = begin; start < end; start += kHostBlock) {
      read(start, int(least<i64>(kHostBlock, end - start)));
      visit();
    }
  }

  HWY_NOINLINE void read(i64 start, int n) {
    first = start, count = n;
    if (slices.order) {
      copy(slices.input.data + slice.in, slices.input.rows.stride, keys);
      slices.input.codec.encode(keys, keys, n);
    } else {
      read_block(slices.elements(slice), first, n, keys);
    }
    if (!slices.where.data) return;
    copy(slices.where.data + slice.where, slices.where.rows.stride, kept);
    const bool is_mask = slices.where.is_mask;
    for (int i = 0; i < n; ++i) kept[i] = (kept[i] != 0) != is_mask;
  }

  i64 index(int i) const { return slices.index(slice, first + i); }

  // The magnitudes of all their weights. A Word is at least as wide as one.
  template <class Word> HWY_NOINLINE void weigh(Word *HWY_RESTRICT magnitudes) const {
    const Weights &weights = slices.weights;
    with_width(weights.data, size_of(weights.type), [&]<class T>(const T *data) HWY_ATTR {
      if constexpr (sizeof(T) <= sizeof(Word))
        copy(data + slice.weights, weights.rows.stride, magnitudes);
    });
    const WeightCodec codec = weights.codec;
    for (int i = 0, n = count; i < n; ++i) magnitudes[i] = codec.magnitude(magnitudes[i]);
  }

  // Asks for the memory of element i of a later block. A loop that waits on something else can
  // hide the wait for that. With strides it asks in vain, which does no harm.
  HWY_INLINE void fetch_ahead(int i) const {
    const i64 ahead = slice.first + first + 3 * kHostBlock + i;
    __builtin_prefetch(slices.input.data + slice.in + ahead);
    if (const char *weights = static_cast<const char *>(slices.weights.data))
      __builtin_prefetch(weights + (slice.weights + ahead) * weight_bytes_);
  }

private:
  const int weight_bytes_ = slices.weights.data ? size_of(slices.weights.type) : 0;

  template <class From, class To>
  HWY_INLINE void copy(const From *row, const Stride stride, To *HWY_RESTRICT to) const {
    const int n = count;
    if (slices.order || !stride.is_unit()) {
      for (int i = 0; i < n; ++i) to[i] = row[never_gathered(stride(index(i)))];
    } else {
      const From *from = row + slice.first + first;
      prefetch(from + 2 * kHostBlock, n);
      for (int i = 0; i < n; ++i) to[i] = from[i];
    }
  }
};

// The keys of up to a block, with `dropped` in place of those that `where`
// drops. It returns the number of the others.
template <class K>
HWY_NOINLINE int read_kept(const Slices<K> &slices, const Slice &slice, i64 first, int count,
                           K *HWY_RESTRICT keys, K dropped = kMaxKey<K>) {
  SliceBlock<K> block(slices, slice);
  block.read(first, count);
  for (int i = 0; i < count; ++i) keys[i] = block.kept[i] ? block.keys[i] : dropped;
  return int(count_if(block.kept, count, [](u8 flag) { return flag; }));
}

// In the row, of the kept element with this key that has `tie` such elements before it.
template <class K>
i64 index_of_tie(const Slices<K> &slices, const Slice &slice, int threads, K key, i64 tie) {
  const auto read = [&](i64 first, int count, K *keys) {
    read_kept(slices, slice, first, count, keys, K(~key));
    std::fill(keys + count, keys + round_up(count, 64), K(~key));
  };
  return slices.index(slice, locate(slice.length, threads, read, key, tie));
}

template <class K, class Real>
HWY_NOINLINE void to_reals(const statistics::Reals<K, Real> reals, const K *keys,
                           Real *HWY_RESTRICT to, i64 count) {
  if (reals.codec.floating) {
    for (i64 i = 0; i < count; ++i) to[i] = reals.of_float(keys[i]);
  } else {
    for (i64 i = 0; i < count; ++i) to[i] = reals.of_integer(keys[i]);
  }
}

// Of up to a block of values, but for their NaNs.
template <class Real>
HWY_INLINE statistics::Moments<Real> block_moments(const Real *values, int count,
                                                   statistics::Frame<Real> frame) {
  const Tag<Real> d;
  auto sum = hn::Zero(d), squares = hn::Zero(d);
  for (int i = 0; i < count; i += hn::Lanes(d)) {
    const auto scaled = hn::Mul(hn::LoadN(d, values + i, count - i), hn::Set(d, frame.scale));
    const auto counts = hn::AndNot(hn::IsNaN(scaled), hn::FirstN(d, count - i));
    const auto deviation = hn::IfThenElseZero(counts, hn::Sub(scaled, hn::Set(d, frame.origin)));
    sum = hn::Add(sum, deviation);
    squares = hn::Add(squares, hn::Mul(deviation, deviation));
  }
  return {hn::ReduceSum(d, sum), hn::ReduceSum(d, squares)};
}

// Adds up blocks' moments in float64.
struct RunningMoments {
  double sum = 0, squares = 0;

  template <class Real> void add(statistics::Moments<Real> block) {
    sum += block.sum, squares += block.squares;
  }
  template <class Real> statistics::Moments<Real> as() const { return {Real(sum), Real(squares)}; }
};

// A slice's valid elements in order, for statistics/spread.hpp.
template <class Real> struct SortedValues : SoleReader {
  const Real *values;
  int valid;

  int count() const { return valid; }
  Real value(int rank) const { return values[rank]; }

  statistics::Moments<Real> moments(int begin, int end, statistics::Frame<Real> frame) const {
    if (end - begin <= kHostBlock) return block_moments(values + begin, end - begin, frame);
    RunningMoments total;
    for (int first = begin; first < end; first += kHostBlock)
      total.add(block_moments(values + first, least(kHostBlock, end - first), frame));
    return total.as<Real>();
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
