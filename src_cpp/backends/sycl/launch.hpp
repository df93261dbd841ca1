// The SYCL back end. One binary serves SYCL runtimes that cannot load each other's programs, so it
// comes in parts, and only the launcher links a runtime:
//
//   images.cpp     DPC++ compiles every kernel to SPIR-V, through entry_points.hpp
//   strategy.cpp   the same algorithms as plain C++, which put launches on a Chain
//   launcher.cpp   the Chain, built once for each runtime
//   module.cpp     array_select._sycl, which holds the images and loads the right launcher
//
// A launch's type is the name of its kernel, and its bytes are that kernel's one argument.
#pragma once

#include "primitives/gpu/group.hpp"

namespace sel {

template <class Kernel> struct ItemLaunch {
  Kernel kernel;
  i64 first;
  i64 count;
};

template <class Kernel> struct GroupLaunch {
  Kernel kernel;
  i64 first;
};

// `Target` is a Chain to run the kernels, and an Emitter to compile them.
template <class Target> struct Sycl {
  static constexpr i64 kMaxGroups = 1 << 22; // keeps a launch's ids within 31 bits

  Target &target;

  void zero(void *at, i64 bytes) { target.zero(at, bytes); }

  template <class Kernel> void items(const Kernel &kernel, i64 count) {
    constexpr i64 kSize = 128;
    for (i64 first = 0; first < count; first += kMaxGroups * kSize) {
      const i64 items = round_up(least(count - first, kMaxGroups * kSize), kSize);
      target.launch(ItemLaunch<Kernel>{kernel, first, count}, items, kSize);
    }
  }

  template <class Kernel> void groups(const Kernel &kernel, i64 count, int size) {
    static_assert(sizeof(typename Kernel::Local) <= kLocalBytes);
    for (i64 first = 0; first < count; first += kMaxGroups) {
      const i64 items = least(count - first, kMaxGroups) * size;
      target.launch(GroupLaunch<Kernel>{kernel, first}, items, size);
    }
  }
};

} // namespace sel
