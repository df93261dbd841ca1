// searchsorted and isin: a binary search for each needle.
#pragma once

#include "core/number.hpp"
#include "core/requests.hpp"
#include "kernels/slot.hpp"

namespace sel::items {

// Elements of one real type, as keys.
template <class K> struct KeyReader {
  const K *data;
  i64 step;
  Codec<K> codec;

  template <class Index> SEL_FN K operator[](Index i) const {
    const K raw = data[i * Index(step)];
    return codec.floating ? codec.encode_float(raw) : codec.encode_integer(raw);
  }
  SEL_FN bool is_nan(K key) const { return codec.has_nans && key == kMaxKey<K>; }
};

// Elements of any type, as numbers that compare exactly with those of any other.
struct NumberReader {
  const void *data;
  i64 step;
  Type type;

  SEL_FN Number operator[](i64 i) const { return Number::read(data, i * step, type); }
  SEL_FN bool is_nan(const Number &number) const { return number.nans != 0; }
};

// An item takes N needles in step, so that a CPU overlaps their cache misses.
// Index holds every offset into the haystack.
template <class Reader, int N, class Index> struct SearchSorted {
  Reader haystack;
  Index length;
  Reader needles;
  i64 count;
  Side side;
  void *output; // int64 places, or bools

  SEL_FN void operator()(i64 item) const {
    decltype(needles[0]) own[N];
    Index places[N] = {};
    for (int j = 0; j < N; ++j) own[j] = needles[least(item * N + j, count - 1)];
    for (Index left = length; left > 0; left = left > 1 ? left - left / 2 : 0) {
      const Index step = greatest<Index>(left / 2, 1);
      for (int j = 0; j < N; ++j) {
        const auto probe = haystack[places[j] + step - 1];
        places[j] += step & -Index(side == Side::right ? !(own[j] < probe) : probe < own[j]);
      }
    }
    for (int j = 0; j < N && item * N + j < count; ++j) {
      if (side == Side::left || side == Side::right) {
        static_cast<i64 *>(output)[item * N + j] = places[j];
      } else {
        const bool found =
            places[j] < length && !needles.is_nan(own[j]) && !(own[j] < haystack[places[j]]);
        static_cast<u8 *>(output)[item * N + j] = found == (side == Side::contains);
      }
    }
  }
};

// An item for each needle. `elements` has a step of one, and `rows` says where the rows lie in it.
template <class Reader> struct SearchRows {
  Reader elements;
  Rows rows;
  GivenIndices sorter;
  i64 sorter_step;
  Reader needles;
  i64 count; // to a row
  Side side;
  i64 *places;

  SEL_FN void operator()(i64 item) const {
    const Slot slot(rows, count, item);
    const Origin at = rows.origin(slot.row);
    const auto needle = needles[at.out + slot.index];
    const i64 sorter_start = sorter.data ? at.out / count * rows.length : 0;
    bool strays = false;
    const i64 place = partition_point(rows.length, [&](i64 rank) {
      const i64 index = sorter.data ? sorter[(sorter_start + rank) * sorter_step] : rank;
      strays |= u64(index) >= u64(rows.length);
      const auto probe = elements[at.in + (strays ? 0 : index) * rows.stride.step];
      return side == Side::right ? !(needle < probe) : probe < needle;
    });
    places[at.out + slot.index] = strays ? -1 : place;
  }
};

} // namespace sel::items
