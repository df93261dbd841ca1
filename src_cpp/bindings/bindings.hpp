// The part of the native interface that the back ends share: plans and their memory.
// It trusts its caller, array_select's Python layer, to have checked the arguments.
#pragma once

#include "planner/dispatch.hpp"

#include <array>
#include <pybind11/pybind11.h>

#define SEL_QUOTE(text) #text
#define SEL_STRING(macro) SEL_QUOTE(macro)

namespace sel {

// The workspace, and then the plan's operands; zero for those that it does not use.
using Addresses = std::array<std::uintptr_t, 1 + kMaxOperands>;

// Python allocates kWorkspaceAlignment more than the plan needs, and the workspace is aligned here.
inline Buffers buffers_at(const Addresses &at) {
  Buffers buffers{reinterpret_cast<void *>(round_up(i64(at[0]), kWorkspaceAlignment)), {}};
  for (int i = 0; i < kMaxOperands; ++i) buffers.operands[i] = reinterpret_cast<void *>(at[1 + i]);
  return buffers;
}

void bind_planner(pybind11::module_ &module);

} // namespace sel
