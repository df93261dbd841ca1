// From the keys on either side of a quantile to the result between them.
#pragma once

#include "core/codec.hpp"
#include "core/interpolate.hpp"
#include "core/query.hpp"

namespace sel {

// Writes interpolated results. Real is the precision of the arithmetic.
template <class K, class Real> struct Blender {
  Type type;
  Codec<K> codec;
  void *values;

  SEL_FN bool is_time() const { return sizeof(K) == 8 && sizeof(Real) == 8 && type == Type::Time; }

  SEL_FN void interpolate(i64 at, K low, K high, Real weight) const {
    if (codec.floating) {
      interpolate_floating(at, low, high, weight);
    } else if (is_time()) {
      interpolate_time(at, low, high, weight);
    } else {
      interpolate_integral(at, low, high, weight);
    }
  }

  SEL_FN void interpolate(i64 at, K low, K high, const Position &position) const {
    interpolate(at, low, high, weight_from_bits<Real>(position.weight));
  }

  SEL_FN void interpolate_floating(i64 at, K low, K high, Real t) const {
    const K a = codec.decode_float(low), b = codec.decode_float(high);
    if constexpr (sizeof(K) == sizeof(Real)) {
      static_cast<Real *>(values)[at] =
          interpolate_floats(from_bits<Real>(a), from_bits<Real>(b), t);
    } else if constexpr (sizeof(K) == 2 && sizeof(Real) == 4) {
      const bool half = type == Type::Float16;
      const float result = interpolate_floats(widened(a, half), widened(b, half), t);
      static_cast<u16 *>(values)[at] = narrowed(result, half);
    }
  }

  SEL_FN void interpolate_integral(i64 at, K low, K high, Real t) const {
    const Real result = interpolate_integers(codec.decode_integer(low), codec.decode_integer(high),
                                             is_signed_integer(type), t);
    const bool missing = codec.has_nodata & (low == kMaxKey<K>);
    static_cast<Real *>(values)[at] =
        missing ? from_bits<Real>(quiet_nan_bits(kTypeOf<Real>)) : result;
  }

private:
  // The keys of times lie as far apart as the times do.
  SEL_FN void interpolate_time(i64 at, K low, K high, Real t) const {
    const SoftDouble weight = SoftDouble::from_double_bits(std::bit_cast<BitsOf<Real>>(t));
    static_cast<K *>(values)[at] = codec.decode_integer(K(low + share_of(high - low, weight)));
  }
};

} // namespace sel
