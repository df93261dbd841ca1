#pragma once

#include "core/common.hpp"

namespace sel {

// The place of the set bit that has `skipped` others below it.
SEL_FN int nth_bit(u32 word, int skipped) {
  int place = 0;
#pragma unroll
  for (int half = 16; half > 0; half /= 2) {
    const int here = count_bits(word & ~(~0u << half));
    const int passed = skipped >= here ? half : 0;
    skipped -= passed ? here : 0;
    place += passed;
    word >>= passed;
  }
  return place;
}

} // namespace sel
