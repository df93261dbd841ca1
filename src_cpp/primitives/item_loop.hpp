// For item kernels that do so little that a GPU could run their groups faster than it starts them.
#pragma once

#include "primitives/gpu/group.hpp"

namespace sel {

// An item does the work of up to so many, as long as so many items remain.
constexpr i64 kBriefRepeats = 8, kBriefItems = 1 << 20;

// An item takes every `spacing`-th of the kernel's.
template <class Kernel> struct Repeated {
  Kernel kernel;
  i64 count, spacing;

  SEL_FN void operator()(i64 first) const {
#pragma unroll 1
    for (i64 item = first; item < count; item += spacing) kernel(item);
  }
};

template <class B, class Kernel> void launch_brief(B &backend, const Kernel &kernel, i64 count) {
  if constexpr (kIsHost<B>) {
    backend.items(kernel, count);
  } else {
    const i64 spacing = round_up(greatest(ceil_div(count, kBriefRepeats), kBriefItems), kGroup);
    backend.items(Repeated<Kernel>{kernel, count, spacing}, least(count, spacing));
  }
}

} // namespace sel
