// Weights of any real dtype as integer masses, whose sums do not depend on their order.
//
// A weight's *magnitude* is an integer that orders as the weight does; that of a negative or
// non-finite weight is greater than any other. A *shift* is the power of two that takes magnitudes
// to masses, which are then rounded. A slice's shift comes in two steps:
//
// 1. `shift_for` gives the largest weight as many bits as cannot overflow the total.
// 2. While the total is below 2^53, `refined` raises the shift. That happens where a few weights
//    far outweigh the rest.
//
// Rounding changes a mass by less than 1. So every sum of n masses is within n * 2^-53 of the total
// from its exact value, as a sum in float64 is. Integers are never scaled up, so they stay exact
// wherever their total allows it.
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
    mass_bits_ = floating_ ? least(63 - length_bits, 61) : 63 - length_bits;
  }

  // A Word is a u64, or a u32 if the weights are no wider.
  template <class Word> SEL_FN Word magnitude(Word raw) const {
    return raw == Word(negative_zero_) ? 0 : least(raw, Word(cap_));
  }

  SEL_FN bool is_bad(u64 magnitude) const { return magnitude > last_good_; }
  SEL_FN bool has_masses(u64 largest) const { return largest != 0 && !is_bad(largest); }

  SEL_FN int shift_for(u64 largest) const {
    return allowed(mass_bits_ - bit_length(digits(largest)) - int(exponent(largest)));
  }

  // If not, the largest mass alone is enough, and `refined` never changes a shift.
  SEL_FN bool may_refine() const { return mass_bits_ <= 53; }

  // Given the total of the masses at `shift`. No weight is over 1.5 times its mass, so the new
  // total is below 2^61. In a slice of up to 2^30 elements, one step is enough.
  SEL_FN int refined(int shift, u64 total) const {
    return total == 0 || total >> 53 != 0 ? shift : allowed(shift + 60 - bit_length(total));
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
  // With a shift of -1, an integer is its own mass.
  SEL_FN int allowed(int shift) const { return floating_ ? shift : least(shift, -1); }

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

// The masses at which a step of the cumulative mass counts as lying just at q * total. They run
// from `first` to `last`, and there is none if first > last.
struct TiedMasses {
  i64 first, last;

  // For q < 1 and total >= 2^53.
  static SEL_FN TiedMasses of(SoftDouble q, i64 total) {
    const auto zeros = [](u64 x) { return bit_length(x & (0 - x)) - 1; };
    if (bit_length(total) - zeros(total) <= 53) {
      // float64 holds the total. Its product is rounded, as for the same weights in integers.
      const SoftDouble product = q.times(total);
      const i64 whole =
          product.exponent > 0 ? product.mantissa << product.exponent : product.whole();
      return {whole + (zeros(product.mantissa) + product.exponent < 0), whole};
    }
    const i64 whole = i64(share_of(total, q));
    // A short fraction such as 0.75 is exact.
    if (u32(q.mantissa) == 0)
      return {whole + (zeros(total) + zeros(q.mantissa) + q.exponent < 0), whole};
    // One such as 0.3 stands for all numbers that round to it. So ten weights of 0.1 have a step
    // there.
    const i64 slack = total >> least(1 - q.exponent, 63);
    return {whole - slack, whole + slack + 1};
  }
};

// A target's position among elements that are each repeated by their mass. Unlike in Query, the
// two ranks may lie further apart than 1.
SEL_FN Position position_in_mass(const Query &query, int target, i64 total) {
  const bool by_cdf = query.method == Method::InvertedCdf || query.method == Method::AboveCdf ||
                      query.method == Method::AveragedInvertedCdf;
  if (!by_cdf || total >> 53 == 0) return query.position(target, total, total);
  const u64 bits = query.value(target);
  if (bits == Query::kOne) return {total - 1, total - 1, 0};
  if (bits == 0) return {0, 0, 0};
  const TiedMasses tied = TiedMasses::of(SoftDouble::from_double_bits(bits), total);
  const i64 high = least(tied.last, total - 1), low = clamped<i64>(tied.first - 1, 0, high);
  if (query.method == Method::AboveCdf) return {high, high, 0};
  return {low, query.interpolates() ? high : low, Query::kHalf};
}

} // namespace sel
