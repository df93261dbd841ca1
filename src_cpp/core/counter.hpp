// A 64-bit count that 32-bit atomics can add to: see `add` in primitives/gpu/group.hpp.
#pragma once

#include "core/common.hpp"

namespace sel {

struct Counter {
  u32 low;
  u32 high;

  SEL_FN i64 value() const { return i64(u64(high) << 32 | low); }
};

} // namespace sel
