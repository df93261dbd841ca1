// Weights of any real dtype as integer masses, whose sums do not depend on their order.
//
// A weight's *magnitude* is an integer that orders as the weight does; that of a negative or
// non-finite weight is greater than any other. A row's largest fixes the
// *shift* from magnitudes to masses. Integers keep their values as long as their sum must fit in
// 63 bits. Floats get as many bits as keep their sum below 2^53, where float64 still counts
// exactly; but the largest gets at least 25.
#pragma once

#include "core/interpolate.hpp"
#include "core/query.hpp"

namespace sel {

class WeightCodec {
public:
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
    if (type == Type::UInt64) cap_ = sign - 1;
    mass_bits_ = floating_ ? greatest(53 - length_bits, 25) : 63 - length_bits;
  }

  // A Word is a u64, or a u32 if the weights are no wider.
  template <class Word> SEL_FN Word magnitude(Word raw) const {
    return raw == Word(negative_zero_) ? 0 : least(raw, Word(cap_));
  }

  SEL_FN bool has_masses(u64 largest) const { return largest != 0 && largest <= last_good_; }

  SEL_FN int shift_for(u64 largest) const {
    const int fitting = mass_bits_ - bit_length(digits(largest)) - int(exponent(largest));
    return floating_ ? fitting : least(fitting, -1);
  }

  // Rounded to nearest, but never to zero.
  template <class Word> SEL_FN u64 mass(Word magnitude, int shift) const {
    const int up = int(exponent(magnitude)) + shift + 1;
    const Word kept = digits(magnitude) >> clamped(-up, 0, kBits<Word> - 1);
    const u64 rounded = ((u64(kept) << clamped(up, 0, 63)) + 1) >> 1;
    return rounded | u64((rounded == 0) & (magnitude != 0));
  }

  // The same masses for float32 weights, in a third of the instructions on a GPU. The scale is two
  // factors, since one float could not hold it.
  struct Float32Masses {
    float first, second;

    SEL_FN explicit Float32Masses(int shift) {
      const int power = shift + 151; // of twice the mass; a float32 is digits * 2^(exponent - 150)
      first = from_bits<float>((127 + power / 2) << 23);
      second = from_bits<float>((127 + power - power / 2) << 23);
    }

    // For a magnitude that is not zero.
    SEL_FN u64 operator()(u32 magnitude) const {
      const float twice = from_bits<float>(magnitude) * first * second;
      return (u64(least(0x1p62f, greatest(twice, 1.f))) + 1) >> 1;
    }
  };

private:
  // The weight is a constant times digits * 2^exponent. An integer reads as a subnormal does.
  template <class Word> SEL_FN Word exponent(Word magnitude) const {
    return greatest<Word>(magnitude >> least(fraction_, kBits<Word> - 1), 1);
  }
  template <class Word> SEL_FN Word digits(Word magnitude) const {
    return magnitude - ((exponent(magnitude) - 1) << least(fraction_, kBits<Word> - 1));
  }

  u64 negative_zero_ = 0;
  u64 last_good_ = ~u64(0);
  u64 cap_ = ~u64(0);
  int fraction_ = 63;
  int mass_bits_ = 0;
  bool floating_ = false;
};

// What WeightCodec computes in, for weights that are read as T.
template <class T> using WeightWord = std::conditional_t<sizeof(T) == 8, u64, u32>;

// A target's position among elements that are each repeated by their mass. Where float64 cannot
// count the total, its product with q is exact.
SEL_FN Position position_in_mass(const Query &query, int target, i64 total) {
  const bool by_cdf = query.method == Method::InvertedCdf || query.method == Method::AboveCdf ||
                      query.method == Method::AveragedInvertedCdf;
  if (!by_cdf || total >> 53 == 0) return query.position(target, total, total);
  const u64 bits = query.value(target);
  if (bits == Query::kOne) return {total - 1, total - 1, 0};
  const SoftDouble q = SoftDouble::from_double_bits(bits);
  const auto zeros = [](u64 x) { return bit_length(x & (0 - x)) - 1; };
  const i64 whole = i64(share_of(total, q));
  const i64 low = whole - (whole > 0 && zeros(total) + zeros(q.mantissa) + q.exponent >= 0);
  if (query.method == Method::AboveCdf) return {whole, whole, 0};
  return {low, query.interpolates() ? whole : low, Query::kHalf};
}

} // namespace sel
