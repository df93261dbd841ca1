// Weights of any real dtype as integer masses, whose sums do not depend on their order.
//
// A weight's *magnitude* is an integer that orders as the weight does. A row's largest fixes the
// *shift* from magnitudes to masses. Integers keep their values as long as their sum must fit in
// 63 bits. Floats get as many bits as keep their sum below 2^53, where float64 still counts
// exactly; but the largest gets at least 25.
#pragma once

#include "core/interpolate.hpp"
#include "core/query.hpp"

namespace sel {

class WeightCodec {
public:
  static constexpr u64 kBad = ~u64(0); // the magnitude of a negative or non-finite weight

  WeightCodec() = default;

  // For rows of this length.
  WeightCodec(Type type, i64 length) : floating_(is_float(type)) {
    const u64 sign = u64(1) << (8 * size_of(type) - 1);
    const int length_bits = bit_length(length);
    if (floating_) {
      negative_zero_ = sign;
      last_good_ = infinity_bits(type) - 1;
      fraction_ = fraction_bits(type);
    } else if (is_signed_integer(type)) {
      last_good_ = sign - 1;
    }
    if (type == Type::Bool) cap_ = 1;
    mass_bits_ = floating_ ? greatest(53 - length_bits, 25) : 63 - length_bits;
  }

  SEL_FN u64 magnitude(u64 raw) const {
    return raw == negative_zero_ ? 0 : raw > last_good_ ? kBad : least(raw, cap_);
  }

  static SEL_FN bool has_masses(u64 largest) { return largest != 0 && largest != kBad; }

  SEL_FN int shift_for(u64 largest) const {
    const int fitting = mass_bits_ - bit_length(digits(largest)) - int(exponent(largest));
    return floating_ ? fitting : least(fitting, -1);
  }

  // Rounded to nearest, but never to zero.
  SEL_FN u64 mass(u64 magnitude, int shift) const {
    const i64 up = i64(exponent(magnitude)) + shift + 1;
    const u64 twice = digits(magnitude) << clamped<i64>(up, 0, 63) >> clamped<i64>(-up, 0, 63);
    return magnitude == 0 ? 0 : greatest<u64>((twice + 1) >> 1, 1);
  }

private:
  // The weight is a constant times digits * 2^exponent. An integer reads as a subnormal does.
  SEL_FN u64 exponent(u64 magnitude) const { return greatest<u64>(magnitude >> fraction_, 1); }
  SEL_FN u64 digits(u64 magnitude) const {
    return magnitude - ((exponent(magnitude) - 1) << fraction_);
  }

  u64 negative_zero_ = 0;
  u64 last_good_ = ~u64(0);
  u64 cap_ = kSignBit<u64> - 1;
  int fraction_ = 63;
  int mass_bits_ = 0;
  bool floating_ = false;
};

// A target's position among elements that are each repeated by their mass. Where float64 cannot
// count the total, its product with q is exact.
SEL_FN Position position_in_mass(const Query &query, int target, i64 total) {
  const bool by_cdf = query.method == Method::InvertedCdf || query.method == Method::AveragedInvertedCdf;
  if (!by_cdf || total >> 53 == 0) return query.position(target, total, total);
  if (query.value(target) == Query::kOne) return {total - 1, total - 1, 0};
  const SoftDouble q = SoftDouble::from_double_bits(query.value(target));
  const auto zeros = [](u64 x) { return bit_length(x & (0 - x)) - 1; };
  const i64 whole = i64(share_of(total, q));
  const i64 low = whole - (whole > 0 && zeros(total) + zeros(q.mantissa) + q.exponent >= 0);
  return {low, query.interpolates() ? whole : low, Query::kHalf};
}

} // namespace sel
