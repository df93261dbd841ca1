// What each module's `submit` takes from Python.
#pragma once

#include "bindings/bindings.hpp"

#include <pybind11/stl.h>
#include <utility>
#include <vector>

namespace sel {

// All launches of one call, to run in order. Python holds the plans until the call returns.
using Launches = std::vector<std::pair<const Plan *, Addresses>>;

// Runs a host plan. array_select._host lends it to array_select._sycl, in a capsule.
using RunOnHost = void(const Plan &, const Addresses &);

} // namespace sel
