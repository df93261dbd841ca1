// The part of the native interface that the back ends share: plans and launches.
// It trusts its caller, array_select's Python layer, to have checked the arguments.
#pragma once

#include "bindings/launches.hpp"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#define SEL_QUOTE(text) #text
#define SEL_STRING(macro) SEL_QUOTE(macro)

namespace sel {

// `run` is how the module runs the launches that it plans.
void bind_planner(pybind11::module_ &module, Submission::Entries run);

} // namespace sel
