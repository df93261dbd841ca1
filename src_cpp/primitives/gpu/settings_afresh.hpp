// A kernel's settings, for each turn of a long loop.
//
// A compiler works out every test of a setting before the loop, such as whether keys are floats,
// and keeps each answer in a register. Intel's GPUs have too few for that.
#pragma once

#include "core/registers.hpp"
#include "core/sizes.hpp"

namespace sel {

constexpr bool kHasSpareRegisters = kPolicy.repeats_tiles;

// Passes each word of some values through `afresh`. A pointer must be a value by itself: within
// another, it would forget which memory it points to.
template <class... T> SEL_FN void make_afresh(u32 small, T &...values) {
  const auto renew = [&]<class Value>(Value &value) SEL_INLINED {
    if constexpr (std::is_pointer_v<Value>) {
      value = (Value)((const char *)value + afresh(0, small));
    } else {
    using Word = std::conditional_t<alignof(Value) < 4, u8, u32>;
    Word words[sizeof(Value) / sizeof(Word)];
    __builtin_memcpy(words, &value, sizeof value);
#pragma unroll
    for (Word &word : words) word = afresh(word, small);
    __builtin_memcpy(&value, words, sizeof value);
    }
  };
  if constexpr (!kHasSpareRegisters) (renew(values), ...);
}

} // namespace sel
