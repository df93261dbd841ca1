// The host as a back end. Its strategies run where they are called, and return when done.
#pragma once

#include "planner/dispatch.hpp"

namespace sel {

struct Host {};

} // namespace sel
