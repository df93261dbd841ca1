// A linear map from a range of keys onto a few thousand bins. It has two steps, so that the second
// needs only 32 bits whatever the width of a key. Neither step ever reverses two keys.
#pragma once

#include "core/registers.hpp"

namespace sel {

// The first step gives the 32 leading bits of a key's distance from the least one.
template <class K> class LeadingBits {
public:
  LeadingBits() = default;
  SEL_FN LeadingBits(K low, K high)
      : low_(low), shift_(kBits<K> - greatest(bit_length(high - low), 1)) {}

  SEL_FN u32 operator()(K key) const {
    return u32(K(key - low_) << int(shift_) >> (kBits<K> - 32));
  }

  SEL_FN LeadingBits afresh(u32 small) const {
    LeadingBits same = *this;
    same.low_ = sel::afresh(low_, small);
    return same;
  }

private:
  K low_;
  K shift_; // as wide as the key, so that the class has no padding
};

// The second step maps the numbers up to `top` onto those below `limit`.
class Scaling {
public:
  Scaling() = default;

  // The margin is wider than any device's error in the division.
  SEL_FN Scaling(u32 top, u32 limit)
      : factor_(u32(least(float(limit) / (float(top) + 1), 1.0f) * (0x1p32f - 0x1p13f))) {}

  SEL_FN u32 operator()(u32 number) const { return u32(u64(number) * factor_ >> 32); }

private:
  u32 factor_;
};

} // namespace sel
