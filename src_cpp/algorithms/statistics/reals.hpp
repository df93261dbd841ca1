// Keys as numbers, and the arithmetic of op::Spread. Real is float or double.
#pragma once

#include "algorithms/statistics/requests.hpp"
#include "core/codec.hpp"
#include "core/interpolate.hpp"

#include <cmath>

namespace sel::statistics {

template <class Real> SEL_FN Real infinity() {
  return from_bits<Real>(infinity_bits(kTypeOf<Real>));
}
template <class Real> SEL_FN Real nan() { return from_bits<Real>(quiet_nan_bits(kTypeOf<Real>)); }

template <class Real> SEL_FN Real absolute(Real x) {
  return from_bits<Real>(std::bit_cast<BitsOf<Real>>(x) & ~kSignBit<BitsOf<Real>>);
}

template <class Real> SEL_FN Real root(Real x) {
#ifdef __SYCL_DEVICE_ONLY__ // which has no C library
  return __builtin_elementwise_sqrt(x);
#else
  return std::sqrt(x);
#endif
}

// The next number up, for a finite x that is not zero.
template <class Real> SEL_FN Real successor(Real x) {
  const auto bits = std::bit_cast<BitsOf<Real>>(x);
  return from_bits<Real>(x < 0 ? bits - 1 : bits + 1);
}

// The least Real that is at least a + b. The error of the sum is Knuth's.
template <class Real> SEL_FN Real sum_rounded_up(Real a, Real b) {
  const Real sum = a + b, part = sum - a;
  return (a - (sum - part)) + (b - part) > 0 ? successor(sum) : sum;
}

// Keys for Reals, so that they can be counted in bins. NaN gets kMaxKey.
template <class Real> SEL_FN BitsOf<Real> key_of(Real x) {
  return Codec<BitsOf<Real>>(kTypeOf<Real>, {}).encode_float(std::bit_cast<BitsOf<Real>>(x));
}
template <class Real> SEL_FN Real real_of(BitsOf<Real> key) {
  return from_bits<Real>(Codec<BitsOf<Real>>(kTypeOf<Real>, {}).decode_float(key));
}

template <class Real> struct Bounds {
  Real lower, upper;

  static SEL_FN Bounds finite() {
    const Real largest = from_bits<Real>(infinity_bits(kTypeOf<Real>) - 1);
    return {-largest, largest};
  }

  SEL_FN bool hold(Real x) const { return (x >= lower) & (x <= upper); }

  // A NaN widens nothing.
  SEL_FN Bounds widened_to(Real x) const {
#ifdef __SYCL_DEVICE_ONLY__
    return {__builtin_elementwise_min(lower, x), __builtin_elementwise_max(upper, x)};
#else
    return {std::fmin(lower, x), std::fmax(upper, x)};
#endif
  }

  // A NaN in `other` bounds nothing.
  SEL_FN Bounds within(Bounds other) const {
    return {other.lower > lower ? other.lower : lower, other.upper < upper ? other.upper : upper};
  }
};

template <class K, class Real> struct Reals {
  Type type;
  Codec<K> codec;

  // It rises with the key.
  SEL_FN Real of(K key) const { return codec.floating ? of_float(key) : of_integer(key); }

  SEL_FN Real of_float(K key) const { return of_bits(codec.decode_float(key)); }

  SEL_FN Real of_integer(K key) const { return of_plain_integer(codec.decode_integer(key)); }

  // From elements' own bits. A missing one becomes NaN.
  template <class Count> SEL_FN void of_raws(const K *raws, Real *values, Count count) const {
    const Reals self = *this; // a copy cannot alias `values`
    if (codec.floating) {
      repeat(count, [&](int i) { values[i] = self.of_bits(raws[i]); });
    } else {
      repeat(count, [&](int i) { values[i] = self.of_plain_integer(raws[i]); });
    }
    if (!codec.has_nodata) return;
    repeat(count, [&](int i) {
      values[i] = self.codec.encode(raws[i]) == kMaxKey<K> ? nan<Real>() : values[i];
    });
  }

private:
  SEL_FN Real of_plain_integer(K raw) const {
    if (codec.is_bool()) return raw != 0;
    if constexpr (sizeof(K) < 4) return Real(i32(K(raw ^ codec.flip)) - i32(codec.flip));
    return is_signed_integer(type) ? Real(std::make_signed_t<K>(raw)) : Real(raw);
  }

  SEL_FN Real of_bits(K raw) const {
    if constexpr (sizeof(K) == sizeof(Real)) return from_bits<Real>(raw);
    if constexpr (sizeof(K) == 2) return widened(raw, type == Type::Float16);
    return 0; // floats of other widths have another Real
  }
};

// The elements at the ranks (n - 1) / 2 and n / 2.
template <class Real> struct Middle {
  Real low, high;

  SEL_FN Real median() const { return interpolate_floats(low, high, Real(0.5)); }
  SEL_FN Real half_gap() const { return high * Real(0.5) - low * Real(0.5); }
};

// The point origin + offset, which need not be a Real.
template <class Real> struct Centre {
  Real origin, offset;

  SEL_FN Real deviation(Real x) const { return (x - origin) - offset; }
};

// Sums are of deviations from a middle element, so little cancels: the mean is within one standard
// deviation of that. All are scaled by a power of two, so that no square overflows or vanishes.
template <class Real> struct Frame {
  Real scale, unscale;
  Real origin; // scaled

  static SEL_FN Frame of(Real least_value, Real middle, Real greatest_value) {
    using Bits = BitsOf<Real>;
    constexpr Bits kUnit = Bits(1) << fraction_bits(kTypeOf<Real>);
    constexpr Bits kLast = Bits(infinity_bits(kTypeOf<Real>)) - kUnit;
    const Bits largest =
        std::bit_cast<Bits>(greatest(absolute(least_value), absolute(greatest_value)));
    const Bits power = clamped<Bits>(largest & ~(kUnit - 1), kUnit, kLast - kUnit);
    const Real scale = from_bits<Real>(kLast - power);
    return {scale, from_bits<Real>(power), middle * scale};
  }

  SEL_FN Real deviation(Real x) const { return x * scale - origin; }
};

template <class Real> struct Moments {
  Real sum, squares;

  SEL_FN void add(Real deviation) {
    sum += deviation;
    squares += deviation * deviation;
  }
};

// What is known of the elements that a round of clipping has left.
template <class Real> struct Kept {
  i64 count;
  Middle<Real> middle;
  Frame<Real> frame;
  Moments<Real> moments;

  SEL_FN Centre<Real> median() const { return {middle.low, middle.half_gap()}; }
  SEL_FN Centre<Real> mean() const { return {middle.low, scaled_offset() * frame.unscale}; }

  SEL_FN Real standard_deviation() const {
    const Real variance = moments.squares / Real(count) - scaled_offset() * scaled_offset();
    return root(greatest(variance, Real(0))) * frame.unscale;
  }

private:
  SEL_FN Real scaled_offset() const { return moments.sum / Real(count); }
};

} // namespace sel::statistics
