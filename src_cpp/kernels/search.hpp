// searchsorted and isin: a binary search for each needle.
#pragma once

#include "core/number.hpp"
#include "core/plan.hpp"
#include "kernels/elementwise.hpp"

namespace sel {

// Elements of one real type, as keys.
template <class K> struct KeyReader {
  const K *data;
  i64 step;
  Codec<K> codec;

  SEL_FN K operator[](i64 i) const { return codec.encode(data[i * step]); }
  SEL_FN bool is_nan(K key) const { return codec.floating && key == kMaxKey<K>; }
};

// Elements of any type, as numbers that compare exactly with those of any other.
struct NumberReader {
  const void *data;
  i64 step;
  Type type;

  SEL_FN Number operator[](i64 i) const { return Number::read(data, i * step, type); }
  SEL_FN bool is_nan(const Number &number) const { return number.nans != 0; }
};

template <class Reader> struct SearchSorted {
  Reader haystack;
  i64 length;
  Reader needles;
  Side side;
  void *output; // int64 places, or bools

  SEL_FN void operator()(i64 item) const {
    const auto needle = needles[item];
    const i64 place = side == Side::right
                          ? partition_point(length, [&](i64 i) { return !(needle < haystack[i]); })
                          : partition_point(length, [&](i64 i) { return haystack[i] < needle; });
    if (side == Side::left || side == Side::right) {
      static_cast<i64 *>(output)[item] = place;
    } else {
      const bool found = place < length && !needles.is_nan(needle) && !(needle < haystack[place]);
      static_cast<u8 *>(output)[item] = found == (side == Side::contains);
    }
  }
};

} // namespace sel
