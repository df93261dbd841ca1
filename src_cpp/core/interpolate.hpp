// The one interpolation formula, and the conversions around it. docs/semantics.md states it.
// Real is float or double; only this and the robust statistics use `double` on a device.
#pragma once

#include "core/divisor.hpp"
#include "core/soft_double.hpp"
#include "core/types.hpp"

namespace sel {

template <class Real> using BitsOf = std::conditional_t<sizeof(Real) == 4, u32, u64>;
template <class Real> constexpr Type kTypeOf = sizeof(Real) == 4 ? Type::Float32 : Type::Float64;

template <class Real> SEL_FN Real from_bits(u64 bits) {
  return std::bit_cast<Real>(BitsOf<Real>(bits));
}

// Shifts right, rounding to nearest and ties to even.
SEL_FN u64 shift_rounding(u64 bits, int by) {
  return (bits + (u64(1) << (by - 1)) - 1 + (bits >> by & 1)) >> by;
}

// A weight arrives as the bits of a float64 in [0, 1].
template <class Real> SEL_FN Real weight_from_bits(u64 bits) {
  if constexpr (sizeof(Real) == 8) {
    return from_bits<Real>(bits);
  } else {
    const int biased = int(bits >> 52) - (1023 - 127);
    if (biased > 0) return from_bits<float>(shift_rounding(bits - (u64(1023 - 127) << 52), 29));
    const u64 mantissa = (bits & ((u64(1) << 52) - 1)) | u64(1) << 52;
    return from_bits<float>(shift_rounding(mantissa, least(30 - biased, 60)));
  }
}

SEL_FN float float_from_half(u32 half) {
  const u32 magnitude = half & 0x7fff, sign = (half & 0x8000) << 16;
  const u32 subnormal = std::bit_cast<u32>(float(magnitude) * 0x1p-24f);
  const u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
  return from_bits<float>(sign | (magnitude < 0x400 ? subnormal : normal));
}

// A finite value may be at most 65536, which gives infinity.
SEL_FN u16 half_from_float(float value) {
  const u32 bits = std::bit_cast<u32>(value);
  const u32 magnitude = bits & 0x7fffffff, sign = bits >> 16 & 0x8000;
  if (magnitude >= 0x7f800000) return u16(sign | 0x7c00 | (magnitude >> 13 & 0x200));
  if (magnitude >= 113u << 23) return u16(sign | shift_rounding(magnitude - (112u << 23), 13));
  // At 0.5 the spacing of float32 is that of float16's subnormals, so the sum does the rounding.
  return u16(sign | (std::bit_cast<u32>(from_bits<float>(magnitude) + 0.5f) - 0x3f000000));
}

// From and to the bits of a float16, or else of a bfloat16.
SEL_FN float widened(u32 bits, bool half) {
  return half ? float_from_half(bits) : from_bits<float>(bits << 16);
}
SEL_FN u16 narrowed(float value, bool half) {
  return half ? half_from_float(value) : u16(shift_rounding(std::bit_cast<u32>(value), 16));
}

// a <= middle <= b. Each half runs from its end to the midpoint, so no difference overflows, and
// each step is monotone in t.
template <class Real> SEL_FN Real blend(Real a, Real middle, Real b, Real t) {
  const Real below = least(a + (middle - a) * (t + t), middle);
  const Real above = greatest(b - (b - middle) * ((1 - t) + (1 - t)), middle);
  return t < Real(0.5) ? below : t > Real(0.5) ? above : middle;
}

template <class Real> SEL_FN Real interpolate_floats(Real a, Real b, Real t) {
  const Real infinity = from_bits<Real>(infinity_bits(kTypeOf<Real>));
  const Real sum = a + b;
  const bool overflows = (sum == infinity) | (sum == -infinity);
  const Real middle = overflows ? a * Real(0.5) + b * Real(0.5) : sum * Real(0.5);
  const Real result = ((a == -infinity) | (b == infinity)) ? sum : blend(a, middle, b, t);
  return sum != sum ? from_bits<Real>(quiet_nan_bits(kTypeOf<Real>)) : result;
}

template <class Real> SEL_FN Real unsigned_midpoint(u64 a, u64 b) {
  const u64 sum = a + b;
  // After a carry the bit shifted out lies far below the rounding, where it only breaks a tie.
  return sum < a ? Real(kSignBit<u64> | sum >> 1 | (sum & 1)) : Real(sum) * Real(0.5);
}

// The midpoint comes from the integers, so that it is rounded only once.
template <class Real, class K> SEL_FN Real interpolate_integers(K a, K b, bool is_signed, Real t) {
  using Signed = std::make_signed_t<K>;
  if constexpr (sizeof(K) < 8) {
    using Sum = std::conditional_t<sizeof(K) < 4, i32, i64>;
    const Sum x = is_signed ? Sum(Signed(a)) : Sum(a), y = is_signed ? Sum(Signed(b)) : Sum(b);
    return blend(Real(x), Real(x + y) * Real(0.5), Real(y), t);
  } else {
    const Signed x = Signed(a), y = Signed(b);
    if (!is_signed || x >= 0) return blend(Real(a), unsigned_midpoint<Real>(a, b), Real(b), t);
    const Real middle = y < 0 ? -unsigned_midpoint<Real>(0 - a, 0 - b) : Real(x + y) * Real(0.5);
    return blend(Real(x), middle, Real(y), t);
  }
}

// span * t, rounded down, for t in [0, 1). If float64 can hold the span, the product is rounded to
// float64 first, as in NumPy: the float 0.3 is a little less than 0.3, but 0.3 of 10 days is 3.
SEL_FN u64 share_of(u64 span, SoftDouble t) {
  if (span >> 53 == 0) return u64(t.times(i64(span)).whole());
  const int halvings = greatest(-53 - t.exponent, 0); // from the mantissa, in [0.5, 1), to t
  return halvings < 64 ? high_product(span, u64(t.mantissa) << 11) >> halvings : 0;
}

} // namespace sel
