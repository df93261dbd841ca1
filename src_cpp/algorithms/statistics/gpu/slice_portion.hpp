// An item's share of a tile of a slice: the elements first, first + spacing, ...
#pragma once

#include "algorithms/statistics/slices.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::statistics {

// For a portion that holds the elements' own bits, and anything past the end of the slice.
struct Unencoded {
  const u32 *order; // in place of that of the slices
};

template <class K, int N> class SlicePortion {
public:
  K keys[N];
  u32 kept; // bit j says that keys[j] is real, and that `where` keeps it

  SEL_DEVICE SlicePortion(const Slices<K> &slices, const Slice &slice, i64 start, int member,
                          int members)
      : slices_(slices), slice_(slice), order_(slices.order), first_(start + member),
        spacing_(members) {
    kept = ~u32(0);
    int real;
    if (order_) {
      real = count_real();
      if (slices.where.data) {
        u8 flags[N];
        gather(flags, slices.where.data + slice.where, slices.where.rows.stride, real);
        keep(flags);
      }
      gather(keys, slices.input.data + slice.in, slices.input.rows.stride, real);
      slices.input.codec.encode(keys, keys, Unrolled<N>{});
    } else {
      if (slices.where.data) {
        u8 flags[N];
        slices.flags(slice).load(flags, start, member, members);
        keep(flags);
      }
      real = slices.elements(slice).load(keys, start, member, members);
    }
    kept &= low_bits(real);
  }

  // The elements are asked for before the flags are looked at, so that it waits for memory once.
  SEL_DEVICE SlicePortion(const Slices<K> &slices, const Slice &slice, i64 start, int member,
                          int members, Unencoded unencoded)
      : slices_(slices), slice_(slice), order_(unencoded.order), first_(start + member),
        spacing_(members) {
    kept = ~u32(0);
    const int real = count_real();
    load(keys, slices.input.data + slice.in, slices.input.rows.stride, real);
    if (slices.where.data) {
      u8 flags[N];
      load(flags, slices.where.data + slice.where, slices.where.rows.stride, real);
      keep(flags);
    }
    kept &= low_bits(real);
  }

  // In the row, for a real j.
  SEL_DEVICE i64 index(int j) const { return index_at(first_ + j * spacing_); }

  // Those that are kept, and whose keys pass the test.
  template <class Test> SEL_DEVICE u32 such_that(Test test) const {
    return kept & mask_of(keys, test);
  }

  // The magnitudes of the weights from `from` on, with 0 for the elements that are not `wanted`.
  // A Word is a u64, or a u32 for weights of that width.
  template <class Word, int M>
  SEL_DEVICE void weigh(u32 wanted, int from, Word (&magnitudes)[M]) const {
    const Weights &weights = slices_.weights;
    const Stride &stride = weights.rows.stride;
    const auto load = [&](const auto *data, auto offset_of) SEL_INLINED {
#pragma unroll
      for (int j = 0; j < M; ++j)
        magnitudes[j] = wanted >> (from + j) & 1 ? Word(data[offset_of((from + j) * spacing_)]) : 0;
    };
    with_width(weights.data, sizeof(Word) == 4 ? 4 : size_of(weights.type),
               [&](const auto *data) SEL_INLINED {
                 data += slice_.weights;
                 if (order_ || stride.wraps)
                   return load(data, [&](int i) { return stride.wrapped(index_at(first_ + i)); });
                 const i64 first = slice_.first + first_;
                 // As in Row::load. Under Intel's policy, one way more would also spill registers.
                 if (kPolicy.skips_loads && stride.is_unit())
                   return load(data + first, [](int i) { return i; });
                 load(data, [&](int i) { return (first + i) * stride.step; });
               });
#pragma unroll
    for (Word &magnitude : magnitudes) magnitude = weights.codec.magnitude(magnitude);
  }

private:
  // Places for core/loads.hpp, through the order if there is one.
  struct OrderedPlaces {
    const SlicePortion &share;
    int real;

    SEL_DEVICE i64 operator[](int j) const {
      return share.index_at(j < real ? share.first_ + j * share.spacing_ : 0);
    }
  };

  SEL_DEVICE i64 index_at(i64 place) const { return slices_.index(order_, slice_, place); }

  // `members` is a power of two.
  SEL_DEVICE int count_real() const {
    const u32 left = u32(clamped<i64>(slice_.length - first_, 0, N * spacing_));
    return int((left + spacing_ - 1) >> lowest_bit(spacing_));
  }

  // For any order and strides. The row's start is `row`.
  template <class T>
  SEL_DEVICE void gather(T (&to)[N], const T *row, const Stride &stride, int real) const {
    if (kPolicy.skips_loads && order_ && !stride.wraps && stride.step == i32(stride.step)) {
      const u32 *order = order_ + slice_.first + first_, last = u32(slices_.input.rows.length - 1);
      u32 indices[N];
      repeat(Unrolled<N>{}, [&](int j) { indices[j] = j < real ? order[j * spacing_] : 0; });
      repeat(Unrolled<N>{},
             [&](int j) { to[j] = row[i64(least(indices[j], last)) * i32(stride.step)]; });
    } else {
      Loads::anywhere(to, row, stride, OrderedPlaces{*this, real});
    }
  }

  template <class T>
  SEL_DEVICE void load(T (&to)[N], const T *row, const Stride &stride, int real) const {
    const i64 distance = spacing_ * stride.step;
    if (order_ || stride.wraps || distance != i32(distance)) return gather(to, row, stride, real);
    const auto strided = [&](int count) SEL_INLINED {
      Loads::strided(to, row, i32(stride.step), i32(distance),
                     Places<1>{slice_.first + first_, spacing_, count});
    };
    if (kPolicy.skips_loads && real == N) return strided(N); // which has no conditions
    strided(real);
  }

  SEL_DEVICE void keep(const u8 (&flags)[N]) {
    u32 set = 0;
    repeat(Unrolled<N>{}, [&](int j) { set += least<u32>(flags[j], 1) << j; });
    kept = slices_.where.is_mask ? ~set : set;
  }

  const Slices<K> &slices_;
  const Slice slice_;
  const u32 *order_;
  i64 first_;
  int spacing_;
};

} // namespace sel::statistics
