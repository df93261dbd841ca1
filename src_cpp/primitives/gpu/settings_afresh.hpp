// A kernel's settings, for each turn of a long loop.
//
// A compiler works out every test of a setting before the loop, such as whether keys are floats,
// and keeps each answer in a register. Intel's GPUs have too few for that.
#pragma once

#include "core/registers.hpp"
#include "core/sizes.hpp"

namespace sel {

constexpr bool kHasSpareRegisters = kPolicy.repeats_tiles;

// Passes each word of some values through `afresh`. They must hold no pointer, since that would
// forget which memory it points to.
template <class... T> SEL_FN void make_afresh(u32 small, T &...values) {
  const auto renew = [&]<class Value>(Value &value) SEL_INLINED {
    using Word = std::conditional_t<alignof(Value) < 4, u8, u32>;
    Word words[sizeof(Value) / sizeof(Word)];
    __builtin_memcpy(words, &value, sizeof value);
#pragma unroll
    for (Word &word : words) word = afresh(word, small);
    __builtin_memcpy(&value, words, sizeof value);
  };
  if constexpr (!kHasSpareRegisters) (renew(values), ...);
}

// For a kernel whose settings alone would fill the registers: it runs from a copy in local memory.
template <class Kernel> struct LocalSettings {
  Kernel kernel;

  struct Local {
    alignas(Kernel) u32 copy[sizeof(Kernel) / sizeof(u32)];
    typename Kernel::Local own;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Kernel &copy = *reinterpret_cast<Kernel *>(local.copy);
    if (g.id() == 0) copy = kernel;
    g.barrier();
    copy(g, local.own);
  }
};

template <class Kernel> auto sparing_registers(const Kernel &kernel) {
  if constexpr (kHasSpareRegisters) {
    return kernel;
  } else {
    return LocalSettings<Kernel>{kernel};
  }
}

} // namespace sel
