// Lays out a workspace. The planner does so over a null base, to learn its size, and a launch over
// the caller's allocation, to get its pointers.
#pragma once

#include "core/common.hpp"

namespace sel {

constexpr i64 kWorkspaceAlignment = 128;

class Arena {
public:
  explicit Arena(void *base) : base_(reinterpret_cast<std::uintptr_t>(base)) {}

  template <class T = char> T *take(i64 count) {
    const std::uintptr_t at = base_ + bytes_;
    bytes_ += round_up(count * i64(sizeof(T)), kWorkspaceAlignment);
    return reinterpret_cast<T *>(at);
  }
  i64 bytes() const { return bytes_; }

private:
  std::uintptr_t base_;
  i64 bytes_ = 0;
};

} // namespace sel
