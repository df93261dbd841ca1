// What each module's `submit` takes from Python.
#pragma once

#include "planner/dispatch.hpp"

#include <algorithm>
#include <vector>

namespace sel {

// Where a Program's buffers lie in one call, by their numbers. The workspace's blocks are
// counted from the end.
using Addresses = std::vector<std::uintptr_t>;

struct Launch {
  struct Location {
    i64 buffer = -1; // none
    i64 offset = 0;  // in bytes
  };

  Plan plan;
  Location operands[kMaxOperands];

  // Python allocates kWorkspaceAlignment more than a plan needs, and each block is aligned here.
  Buffers buffers(const Addresses &addresses) const {
    Buffers found{};
    for (size_t b = 0; b < kMaxBlocks && plan.workspace_bytes[b] != 0; ++b) {
      const std::uintptr_t address = addresses.at(addresses.size() - 1 - b);
      found.workspace[b] = reinterpret_cast<void *>(aligned_for_workspace(address));
    }
    if (found.workspace[0])
      found.table = static_cast<char *>(found.workspace[0]) + plan.table_offset;
    for (int i = 0; i < kMaxOperands; ++i) {
      const auto [buffer, offset] = operands[i];
      if (buffer >= 0) found.operands[i] = reinterpret_cast<void *>(addresses.at(buffer) + offset);
    }
    return found;
  }
};

// The launches of one stage of a Program, to run in order. Python makes them once, and then passes
// only the addresses anew.
struct Launches {
  std::vector<Launch> all;

  bool on_host() const {
    return std::ranges::all_of(all, [](const Launch &launch) { return launch.plan.on_host(); });
  }
};

// Runs a host plan. array_select._host lends it to array_select._sycl, in a capsule.
using RunOnHost = void(const Plan &, const Buffers &);

} // namespace sel
