// Keeps results independent of a thread's floating-point mode, which any library may change.
#pragma once

#include <fenv.h>

namespace sel {

// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
    fegetmode(&own_);
    fesetmode(FE_DFL_MODE);
  }
  ~DefaultFloatMode() { fesetmode(&own_); }
  DefaultFloatMode(const DefaultFloatMode &) = delete;

private:
  femode_t own_;
};

} // namespace sel
