// requests.hpp says what each kernel computes.
#pragma once

#include "core/per_row.hpp"
#include "core/readers.hpp"
#include "core/slot.hpp"

namespace sel::elementwise {

// T is as wide as the element. Without an input it writes `constant`.
template <class T, int N> struct CopyKernel {
  const T *input;
  T *output;
  T constant;
  Lattice<N> lattice;

  SEL_FN void operator()(i64 item) const {
    const Origin at = lattice.origin(item);
    T value = constant;
    if (input) value = input[at.in];
    output[at.out] = value;
  }
};

// The element that an index takes from a row of this length.
SEL_FN i64 taken(i64 index, i64 length) {
  return clamped<i64>(index < 0 ? index + length : index, 0, length - 1);
}

template <class T> struct TakeKernel {
  const T *input;
  Rows rows;
  GivenIndices indices;
  T *output;
  Slots slots;

  SEL_FN void operator()(i64 item) const {
    const Slot slot = slots[item];
    const Origin at = rows.origin(slot.row);
    const i64 out = at.out + slot.index * rows.out_step;
    output[out] = input[at.in + rows.stride(taken(indices[out], rows.length))];
  }
};

template <class T> struct TruncateKernel {
  const T *input;
  Rows rows;
  PerRow lengths;
  Indices indices;
  T *output;
  T fill;
  Slots slots;

  SEL_FN void operator()(i64 item) const {
    const Slot slot = slots[item];
    const Origin at = rows.origin(slot.row);
    const i64 out = at.out + slot.index * rows.out_step;
    const bool stays = (indices ? indices.get(out) : slot.index) < lengths.integer(slot.row);
    T value = fill;
    if (stays) value = input[at.in + rows.stride(slot.index)];
    output[out] = value;
  }
};

template <class K> struct PackKeysKernel {
  Input<K> input, next;
  Indices packed;
  int shift;
  Slots slots;

  SEL_FN void operator()(i64 item) const {
    const Slot slot = slots[item];
    const Origin at = input.rows.origin(slot.row);
    const i64 out = at.out + slot.index * input.rows.out_step;
    const u64 lower = shift ? u64(packed.get(out)) : 0;
    const K own = input.row(at).raw(slot.index);
    const u64 upper = next.data ? next.row(slot.row).key(slot.index) : 0;
    packed.set(out, i64((upper << kBits<K> | input.codec.encode(own)) << shift | lower));
  }
};

template <class K> struct PackColumnsKernel {
  Input<K> input;
  const K *least_element;
  Indices packed;
  int bits, per_word;
  Slots slots;

  SEL_FN void operator()(i64 item) const {
    const Slot slot = slots[item];
    const Origin at = input.rows.origin(slot.row);
    const Row<K> row = input.row(at);
    const i64 first = slot.index * per_word;
    u64 word = 0;
    if (first < row.length) {
      const K low = least_element ? row.codec.encode(*least_element) : K(0);
      // Two shifts, since one by all 64 bits is not defined.
      for (i64 i = first; i < least(first + per_word, row.length); ++i)
        word = word << (bits - 1) << 1 | K(row.key(i) - low);
    } else {
      for (i64 i = 0; i < row.length; ++i) word = row.key(i) == kMaxKey<K> ? at.out + 1 : word;
    }
    packed.set(at.out + slot.index * input.rows.out_step, i64(word));
  }
};

// Two unsigned keys, major and minor, that put complex numbers in NumPy's order: those without a
// NaN, then those with a NaN in the imaginary part, the real part, and both. The NaN classes take
// keys that no float has. complex64's pair fits in one 64-bit key.
template <class K> struct ComplexKeysKernel {
  const K *parts;
  Stride stride;
  Codec<K> codec;
  u64 *major;
  u64 *minor;
  bool lumps_nans;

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
};

template <class K> struct ConvertMembersKernel {
  const void *members;
  Type member_type;
  K *values;
  Type type;
  K stand_in; // the bits of the greatest value, or of NaN
  u8 *has_greatest;

  SEL_FN void operator()(i64 item) const {
    const Number member = Number::read(members, item, member_type);
    const K bits = K(member.real.truncated(type));
    const Number converted = Number::of_bits(bits, type);
    const bool exact = !(member < converted) && !(converted < member);
    values[item] = exact ? bits : stand_in;
    if (exact && bits == stand_in) *has_greatest = 1;
  }
};

} // namespace sel::elementwise
