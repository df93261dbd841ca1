// A value of any dtype in one exact form, so that mixed dtypes compare without rounding.
#pragma once

#include "core/types.hpp"

namespace sel {

// Ordered by `scale`, then by `digits`. Zero, and NaN, are {0, 0}.
struct Part {
  int scale = 0;  // grows with the exponent, and has the value's sign
  u64 digits = 0; // from the leading one; inverted for a negative value

  static SEL_FN Part of(bool negative, u64 magnitude, int exponent) {
    if (magnitude == 0) return {};
    const int length = bit_length(magnitude), scale = exponent + length + 2048;
    const u64 digits = magnitude << (64 - length);
    return negative ? Part{-scale, ~digits} : Part{scale, digits};
  }

  static SEL_FN Part read(const void *data, i64 at, Type type, bool &is_nan) {
    return of_bits(read_bits(data, at, type), type, is_nan);
  }

  static SEL_FN Part of_bits(u64 raw, Type type, bool &is_nan) {
    if (type == Type::Bool) return of(false, raw != 0, 0);
    const u64 sign = u64(1) << (8 * size_of(type) - 1), magnitude = raw & (sign - 1);
    const bool negative = raw & sign;
    if (!is_float(type)) {
      return negative && is_signed_integer(type) ? of(true, sign - magnitude, 0)
                                                 : of(false, raw, 0);
    }
    is_nan = magnitude > infinity_bits(type);
    if (is_nan) return {};
    if (magnitude == infinity_bits(type)) return of(negative, 1, 2048);
    const int fraction = fraction_bits(type), field = int(magnitude >> fraction);
    const int bias = int(infinity_bits(type) >> fraction) / 2;
    const u64 one = u64(1) << fraction;
    return of(negative, (magnitude & (one - 1)) | (field ? one : 0),
              greatest(field, 1) - bias - fraction);
  }

  // Its bits in a real type, if that holds it exactly. Otherwise they are those of another value.
  SEL_FN u64 truncated(Type type) const {
    if (scale == 0) return 0;
    const bool negative = scale < 0;
    const u64 leading = negative ? ~digits : digits;
    const int exponent = (negative ? -scale : scale) - 2049; // of the leading one
    if (!is_float(type)) {
      const u64 magnitude = leading >> (63 - clamped(exponent, 0, 63));
      return negative ? 0 - magnitude : magnitude;
    }
    const int fraction = fraction_bits(type), last_field = int(infinity_bits(type) >> fraction);
    const int field = exponent + last_field / 2;
    const u64 sign = u64(negative) << (8 * size_of(type) - 1);
    if (field >= last_field) return sign | infinity_bits(type);
    if (field <= 0) return sign | leading >> least(64 - fraction - field, 63);
    return sign | ((u64(field - 1) << fraction) + (leading >> (63 - fraction)));
  }

  SEL_FN bool operator<(const Part &other) const {
    return scale != other.scale ? scale < other.scale : digits < other.digits;
  }
};

// In NumPy's order for complex numbers, which for real ones is ours.
struct Number {
  int nans; // 2 for the real part, 1 for the imaginary
  Part real;
  Part imaginary;

  static SEL_FN Number read(const void *data, i64 at, Type type) {
    bool real_nan = false, imaginary_nan = false;
    const bool pair = is_complex(type);
    const Part real = Part::read(data, pair ? 2 * at : at, part_of(type), real_nan);
    const Part imaginary =
        pair ? Part::read(data, 2 * at + 1, part_of(type), imaginary_nan) : Part{};
    return {2 * real_nan + imaginary_nan, real, imaginary};
  }

  // For a real type.
  static SEL_FN Number of_bits(u64 raw, Type type) {
    bool is_nan = false;
    const Part real = Part::of_bits(raw, type, is_nan);
    return {2 * is_nan, real, {}};
  }

  SEL_FN bool operator<(const Number &other) const {
    if (nans != other.nans) return nans < other.nans;
    return real < other.real || (!(other.real < real) && imaginary < other.imaginary);
  }
};

} // namespace sel
