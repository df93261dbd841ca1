// Division by a number that is known before a kernel starts. No GPU has an instruction for 64-bit
// division, and the routine that stands in for one is longer than many of our kernels.
#pragma once

#include "core/common.hpp"

namespace sel {

// The upper half of the 128-bit product.
SEL_FN u64 high_product(u64 a, u64 b) {
#ifdef __SPIR__ // which has no 128-bit integers
  const u64 a1 = a >> 32, a0 = u32(a), b1 = b >> 32, b0 = u32(b);
  const u64 middle = a1 * b0 + (a0 * b0 >> 32);
  return a1 * b1 + (middle >> 32) + ((a0 * b1 + u32(middle)) >> 32);
#else
  return u64(__uint128_t(a) * b >> 64);
#endif
}

struct Division {
  i64 quotient;
  i64 remainder;
};

// It multiplies by the reciprocal, rounded up to 64 significant bits. That is exact for every
// dividend from 0 to 2^63 - 1 (Granlund and Montgomery).
class Divisor {
public:
  Divisor() = default;

  // Zero is allowed, for a launch of nothing.
  explicit Divisor(i64 value) : value_(value) {
    if (value == 0) return;
    shift_ = bit_length(value - 1);
    reciprocal_ = u64((__uint128_t(1) << (63 + shift_)) / u64(value)) + 1;
  }

  SEL_FN i64 value() const { return value_; }

  SEL_FN Division divide(i64 dividend) const {
#ifdef __SPIR__
    // On an Intel GPU the product below takes some 50 instructions. For numbers under 2^31, a
    // reciprocal of 32 bits is enough.
    if ((dividend | value_) >> 31 == 0) {
      const u32 reciprocal = u32((reciprocal_ - 1) >> 32) + 1;
      const u32 quotient = u32(u64(u32(dividend) << 1) * reciprocal >> 32) >> shift_;
      return {quotient, u32(dividend) - quotient * u32(value_)};
    }
#endif
    const i64 quotient = i64(high_product(u64(dividend) << 1, reciprocal_) >> shift_);
    return {quotient, dividend - quotient * value_};
  }

private:
  i64 value_ = 0;
  u64 reciprocal_ = 0;
  int shift_ = 0;
};

} // namespace sel
