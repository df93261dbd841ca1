// The part of the native interface that the back ends share: requests, plans and buffers.
// It trusts its caller, array_select's Python layer, to have checked the arguments.
#pragma once

#include "core/plan.hpp"

#include <array>
#include <pybind11/pybind11.h>

#define SEL_QUOTE(text) #text
#define SEL_STRING(macro) SEL_QUOTE(macro)

namespace sel {

// The fields of Buffers, in order; zero for those that the plan does not use.
using Addresses = std::array<std::uintptr_t, 5>;

// The workspace is allocated this much larger than the plan needs, and aligned here.
constexpr i64 kWorkspaceAlignment = 128;

inline Buffers buffers_at(const Addresses &at) {
  const auto pointer = [](std::uintptr_t address) { return reinterpret_cast<void *>(address); };
  return {pointer(at[0]), pointer(at[1]), pointer(at[2]),
          pointer(round_up(i64(at[3]), kWorkspaceAlignment)), pointer(at[4])};
}

void bind_planner(pybind11::module_ &module);

} // namespace sel
