// An item's share of a tile of a slice: the elements first, first + spacing, ...
#pragma once

#include "algorithms/statistics/slices.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::statistics {

template <class K, int N> class SlicePortion {
public:
  K keys[N];
  u32 kept; // bit j says that keys[j] is real, and that `where` keeps it

  SEL_DEVICE SlicePortion(const Slices<K> &slices, const Slice &slice, i64 start, int member,
                          int members)
      : slices_(slices), slice_(slice), first_(start + member), spacing_(members) {
    kept = ~u32(0);
    int real;
    if (slices.order) {
      const i64 left = clamped<i64>(slice.length - first_, 0, N * members);
      real = Row<K>::template count_within<1>(u32(left), members);
      const OrderedPlaces places{*this, real};
      if (slices.where.data) {
        u8 flags[N];
        Loads::anywhere(flags, slices.where.data + slice.where, slices.where.rows.stride, places);
        keep(flags);
      }
      Loads::anywhere(keys, slices.input.data + slice.in, slices.input.rows.stride, places);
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

  // In the row, for a real j.
  SEL_DEVICE i64 index(int j) const { return slices_.index(slice_, first_ + j * spacing_); }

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
                 if (slices_.order || stride.wraps) {
                   return load(data, [&](int i) {
                     return stride.wrapped(slices_.index(slice_, first_ + i));
                   });
                 }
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
  // Places for core/loads.hpp, through the slices' order.
  struct OrderedPlaces {
    const SlicePortion &share;
    int real;

    SEL_DEVICE i64 operator[](int j) const {
      return share.slices_.index(share.slice_, j < real ? share.first_ + j * share.spacing_ : 0);
    }
  };

  SEL_DEVICE void keep(const u8 (&flags)[N]) {
    const u32 set = mask_of(flags, [](u8 flag) { return flag != 0; });
    kept = slices_.where.is_mask ? ~set : set;
  }

  const Slices<K> &slices_;
  const Slice slice_;
  i64 first_;
  int spacing_;
};

} // namespace sel::statistics
