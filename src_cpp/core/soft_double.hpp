// The float64 arithmetic behind quantile ranks, in integers, for devices that have no float64.
// Results round to 53 bits, ties to even. No operand is large enough to overflow.
#pragma once

#include "core/common.hpp"

#include <bit>

namespace sel {

struct SoftDouble {
  i64 mantissa = 0; // zero, or 53 bits and a sign
  int exponent = 0;

  // Rounds value * 2^exponent. If bits were dropped before, the lowest bit of `value` is set.
  static SEL_FN SoftDouble rounded(i64 value, int exponent) {
    if (value == 0) return {};
    u64 magnitude = u64(value < 0 ? -value : value);
    int excess = bit_length(magnitude) - 53;
    if (excess <= 0) {
      magnitude <<= -excess;
    } else {
      const u64 odd = magnitude >> excess & 1;
      magnitude = (magnitude + (u64(1) << (excess - 1)) - 1 + odd) >> excess;
      if (magnitude >> 53) {
        magnitude >>= 1;
        ++excess;
      }
    }
    return {value < 0 ? -i64(magnitude) : i64(magnitude), exponent + excess};
  }

  // For a value and a factor that are not negative.
  SEL_FN SoftDouble times(i64 factor) const {
    const SoftDouble other = rounded(factor, 0);
    const u64 a1 = u64(mantissa) >> 32, a0 = u32(mantissa);
    const u64 b1 = u64(other.mantissa) >> 32, b0 = u32(other.mantissa);
    const u64 low = a0 * b0;
    const u64 middle = a1 * b0 + a0 * b1 + (low >> 32);
    // The product has 105 or 106 bits: keep those from the 44th up.
    const u64 sticky = (u32(low) | (middle & 0xfff)) != 0;
    return rounded(i64(((a1 * b1 << 20) + (middle >> 12)) | sticky),
                   exponent + other.exponent + 44);
  }

  SEL_FN SoftDouble plus(SoftDouble other) const {
    if (mantissa == 0) return other;
    if (other.mantissa == 0) return *this;
    // Field by field, lest a compiler choose between two addresses, and keep both in memory.
    const i64 own = mantissa, theirs = other.mantissa;
    const bool is_less = exponent < other.exponent;
    const SoftDouble big{is_less ? theirs : own, greatest(exponent, other.exponent)};
    const SoftDouble small{is_less ? own : theirs, least(exponent, other.exponent)};
    const int gap = least(big.exponent - small.exponent, 62);
    const i64 guarded = small.mantissa * 256;
    const i64 sticky = (guarded & ((i64(1) << gap) - 1)) != 0;
    return rounded(big.mantissa * 256 + (guarded >> gap | sticky), big.exponent - 8);
  }

  SEL_FN SoftDouble negated() const { return {-mantissa, exponent}; }
  SEL_FN bool is_negative() const { return mantissa < 0; }

  // The next two are for a value in [0, 2^53).
  SEL_FN i64 whole() const { return mantissa >> least(-exponent, 63); }
  SEL_FN SoftDouble fraction() const {
    return exponent <= -53 ? *this : rounded(mantissa & ((i64(1) << -exponent) - 1), exponent);
  }

  // From the IEEE 754 bits of a value that is not negative.
  static SEL_FN SoftDouble from_double_bits(u64 bits) {
    const int biased = int(bits >> 52);
    constexpr u64 kOne = u64(1) << 52;
    return biased ? SoftDouble{i64((bits & (kOne - 1)) | kOne), biased - 1075}
                  : rounded(i64(bits), -1074);
  }

  // The IEEE 754 bits, for a value that is not negative.
  SEL_FN u64 double_bits() const {
    if (mantissa == 0) return 0;
    const int biased = exponent + 1075;
    return biased > 0 ? (u64(biased - 1) << 52) + u64(mantissa) : u64(mantissa) >> (1 - biased);
  }
};

// The same operations where float64 is certain: on the host, and under CUDA.
struct HardDouble {
  double value;

  static SEL_FN HardDouble from_double_bits(u64 bits) { return {std::bit_cast<double>(bits)}; }
  SEL_FN HardDouble times(i64 factor) const { return {value * double(factor)}; }
  SEL_FN HardDouble plus(HardDouble other) const { return {value + other.value}; }
  SEL_FN HardDouble negated() const { return {-value}; }
  SEL_FN bool is_negative() const { return value < 0; }
  SEL_FN i64 whole() const { return i64(value); }
  SEL_FN HardDouble fraction() const { return {value - double(whole())}; }
  SEL_FN u64 double_bits() const { return std::bit_cast<u64>(value); }
};

#ifdef __SYCL_DEVICE_ONLY__
using RankDouble = SoftDouble;
#else
using RankDouble = HardDouble;
#endif

} // namespace sel
