// A logit's share of its row's softmax, as an integer *mass*. Integers add up the same in any
// order, and every step on the way is one IEEE operation, so all devices agree on each sum.
//
// A logit's *depth* is how many times its exponential is halved from that of the row's greatest.
#pragma once

#include "core/codec.hpp"
#include "core/interpolate.hpp"

#include <limits>

namespace sel::top_p {

constexpr int kTopMassBits = 40;
constexpr float kDeepest = 64; // well beyond the depth from which every mass is 1

// 2^-x for x in [0, 1): the minimax polynomial that is exact at 0. It errs by less than 3e-7.
SEL_FN float halved(float x) {
  const float high = -0.055297356f + x * (0.009205798f + x * -0.0009449033f);
  return 1 + x * (-0.6931437f + x * (0.24018015f + x * high));
}

template <class K> using RealOf = std::conditional_t<sizeof(K) == 8, double, float>;

// Keys are in descending order with NaNs last, so the greatest logit has the least.
template <class K> class Softmax {
public:
  using Real = RealOf<K>;

  Codec<K> codec;

  // A row of more than 2^22 elements gets fewer bits, so that its sum stays below 2^62.
  Softmax(Type type, i64 length)
      : codec(type, {.descending = true}), is_half_(type == Type::Float16),
        top_mass_bits_(least(kTopMassBits, 62 - bit_length(length - 1))),
        minus_infinity_(codec.encode(codec.infinity | kSignBit<K>)) {}

  SEL_FN K key(K raw) const { return codec.encode_float(raw); }

  // All but -inf and NaN have mass.
  SEL_FN K last_key_with_mass() const { return minus_infinity_ - 1; }
  SEL_FN bool has_mass(K key) const { return key < minus_infinity_; }
  static SEL_FN bool value_has_mass(Real logit) { return logit >= kLowest; }

  SEL_FN Real value(K raw) const {
    if constexpr (sizeof(K) == 2) {
      return widened(raw, is_half_);
    } else {
      return from_bits<Real>(raw);
    }
  }
  SEL_FN Real value_of_key(K key) const { return value(codec.decode_float(key)); }

  // Taken as an integer, a NaN or a negative float is greater than kDeepest.
  static SEL_FN float depth(Real top, Real logit) {
    constexpr float kLog2E = 1.442695f;
    const u32 bits = std::bit_cast<u32>(float(top - logit) * kLog2E);
    return from_bits<float>(logit == top ? 0 : least(bits, std::bit_cast<u32>(kDeepest)));
  }

  // The mass is its whole part, which is never zero.
  SEL_FN float weight(float depth) const {
    const int whole = int(depth);
    const float scale = from_bits<float>(u32(127 + top_mass_bits_ - whole) << 23);
    return greatest(halved(depth - float(whole)) * scale, 1.f);
  }

  SEL_FN u64 mass(Real top, K key) const {
    return has_mass(key) ? u64(weight(depth(top, value_of_key(key)))) : 0;
  }

private:
  static constexpr Real kLowest = std::numeric_limits<Real>::lowest();

  bool is_half_;
  int top_mass_bits_;
  K minus_infinity_; // its key
};

} // namespace sel::top_p
