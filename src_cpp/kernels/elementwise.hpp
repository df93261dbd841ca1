// Small item kernels, from which the Python layer composes the less common functions.
#pragma once

#include "core/answer.hpp"

namespace sel {

// The results of a row, numbered so that neighbouring items write neighbouring elements.
struct Slot {
  i64 row;
  i64 index;

  SEL_FN Slot(const Rows &rows, i64 count, i64 item) {
    const bool along = rows.out_step == 1;
    const i64 inner = along ? count : rows.count, outer = item < inner ? 0 : item / inner;
    row = along ? outer : item - outer * inner;
    index = along ? item - outer * inner : outer;
  }
};

// T is as wide as the element. Without an input it writes `constant`.
template <class T> struct Copy {
  static constexpr int kMaxDimensions = 32;

  const T *input;
  T *output;
  T constant;
  int count;
  Dimension dimensions[kMaxDimensions];

  SEL_FN void operator()(i64 item) const {
    i64 in = 0, out = 0;
    for (int d = 0; d < count; ++d) {
      const i64 outer = d + 1 == count ? 0 : item / dimensions[d].size;
      in += (item - outer * dimensions[d].size) * dimensions[d].in;
      out += (item - outer * dimensions[d].size) * dimensions[d].out;
      item = outer;
    }
    output[out] = input ? input[in] : constant;
  }
};

// output[row, j] = input[row, indices[row, j]]. The indices have the output's layout.
template <class T> struct Take {
  const T *input;
  Rows rows;
  Indices indices;
  T *output;
  i64 count;

  SEL_FN void operator()(i64 item) const {
    const Slot slot(rows, count, item);
    const Origin at = rows.origin(slot.row);
    const i64 out = at.out + slot.index * rows.out_step;
    output[out] = input[at.in + rows.stride(indices.get(out))];
  }
};

// Answers a query from rows that are sorted already.
template <class K, class Real> struct SelectSorted {
  Input<K> input;
  Answer<K, Real> answer;

  SEL_FN void operator()(i64 item) const {
    const Origin at = input.rows.origin(item);
    const Row<K> row = input.row(at);
    const i64 valid =
        !row.codec.can_be_missing()
            ? row.length
            : partition_point(row.length, [&](i64 i) { return row.key(i) != kMaxKey<K>; });
    for (int target = 0; target < answer.query.count; ++target) {
      const Position position = answer.query.position(target, valid, row.length);
      const i64 out = at.out + target * input.rows.out_step;
      if (answer.interpolates()) {
        answer.interpolate(out, row.key(position.low), row.key(position.high), position);
      } else {
        answer.pick(out, row, row.key(position.low), position.low);
      }
    }
  }
};

// partition: an element's label is 2p + 1 if it is pivot p, and 2p if it lies just before pivot p.
// A stable sort of the labels is then a partition. Labels are dense rows, and so are the pivots.
template <class K> struct Label {
  Input<K> input;
  const i64 *pivots; // indices, in the stable order
  i64 count;
  u8 *labels;

  SEL_FN void operator()(i64 item) const {
    const i64 length = input.rows.length;
    const Slot slot(input.rows, length, item);
    const Origin at = input.rows.origin(slot.row);
    const Row<K> row = input.row(at);
    const i64 *own = pivots + (at.out == 0 ? 0 : at.out / length * count);
    const K key = row.key(slot.index);
    const i64 passed = partition_point(count, [&](i64 p) {
      const K pivot = row.key(own[p]);
      return (pivot < key) | ((pivot == key) & (own[p] < slot.index));
    });
    labels[at.out + slot.index] = u8(2 * passed + (passed < count && own[passed] == slot.index));
  }
};

// Two unsigned keys, major and minor, that put complex numbers in NumPy's order: those without a
// NaN, then those with a NaN in the imaginary part, the real part, and both. The NaN classes take
// keys that no float has. complex64's pair fits in one 64-bit key.
template <class K> struct ComplexKeys {
  const K *parts;
  Stride stride;
  Codec<K> codec;
  u64 *major;
  u64 *minor;

  SEL_FN void operator()(i64 item) const {
    const K real = codec.encode(parts[2 * stride(item)]),
            imaginary = codec.encode(parts[2 * stride(item) + 1]);
    const bool real_nan = real == codec.nan_key, imaginary_nan = imaginary == codec.nan_key;
    K first = real, second = imaginary;
    if (real_nan || imaginary_nan) {
      first = codec.nan_key ^ K(lumps_nans ? 0 : !real_nan ? 2 : !imaginary_nan ? 1 : 0);
      second = lumps_nans ? K(0) : real_nan ? imaginary : real;
    }
    if constexpr (sizeof(K) == 4) {
      major[item] = u64(first) << 32 | second;
    } else {
      major[item] = first;
      minor[item] = second;
    }
  }

  bool lumps_nans; // argmax wants the first NaN of any class
};

} // namespace sel
