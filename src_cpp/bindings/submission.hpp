// What array_select._replay knows of a stage's launches. It knows nothing of their plans, so that
// it serves every back end. Python holds this in a capsule.
#pragma once

#include "core/arena.hpp"

#include <pybind11/pybind11.h>
#include <span>

namespace sel {

// Where a Program's buffers lie in one call, by their numbers. The workspace's blocks are
// counted from the end.
using Addresses = std::span<const std::uintptr_t>;

struct Submission {
  static constexpr auto kCapsuleName = "array_select.launches";

  // They need no GIL, and a module has one of them. `on_host` is null too if a launch is of
  // kernels.
  struct Entries {
    void (*on_host)(const Submission &, Addresses) = nullptr;
    void (*on_stream)(const Submission &, Addresses, int ordinal, std::uintptr_t stream) = nullptr;
  } run;
  bool is_tiny = false; // then releasing the GIL would take a good part of its time
  BlockSizes blocks{};  // to allocate for the workspace, up to the first that is 0

  static const Submission &of(pybind11::handle capsule) {
    const void *const found = PyCapsule_GetPointer(capsule.ptr(), kCapsuleName);
    if (!found) throw pybind11::error_already_set();
    return *static_cast<const Submission *>(found);
  }
};

} // namespace sel
