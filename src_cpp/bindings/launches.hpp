// What each module's `submit` takes from Python.
#pragma once

#include "bindings/submission.hpp"
#include "planner/dispatch.hpp"

#include <vector>

namespace sel {

struct Launch {
  struct Location {
    i64 buffer = -1; // none
    i64 offset = 0;  // in bytes
  };

  Plan plan;
  Location operands[kMaxOperands];

  // Each block has kWorkspaceAlignment more bytes than a plan needs, and is aligned here.
  Buffers buffers(Addresses addresses) const {
    Buffers found{};
    for (size_t b = 0; b < kMaxBlocks && plan.workspace_bytes[b] != 0; ++b) {
      const std::uintptr_t address = addresses[addresses.size() - 1 - b];
      found.workspace[b] = reinterpret_cast<void *>(aligned_for_workspace(address));
    }
    if (found.workspace[0])
      found.table = static_cast<char *>(found.workspace[0]) + plan.table_offset;
    for (int i = 0; i < kMaxOperands; ++i) {
      const auto [buffer, offset] = operands[i];
      if (buffer >= 0) found.operands[i] = reinterpret_cast<void *>(addresses[buffer] + offset);
    }
    return found;
  }
};

// The launches of one stage of a Program, to run in order. Python makes them once, and then passes
// only the addresses anew.
struct Launches : Submission {
  std::vector<Launch> all;

  static const Launches &of(pybind11::handle capsule) {
    return static_cast<const Launches &>(Submission::of(capsule));
  }
};

// Addresses, as Python passes them.
using AddressList = std::vector<std::uintptr_t>;

// Runs a host plan. array_select._host lends it to array_select._sycl, in a capsule.
using RunOnHost = void(const Plan &, const Buffers &);

} // namespace sel
