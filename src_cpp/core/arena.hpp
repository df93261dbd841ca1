// Lays out a workspace. The planner does so over null bases, to learn its size, and a launch over
// the caller's allocations, to get its pointers.
#pragma once

#include "core/common.hpp"

#include <array>

namespace sel {

constexpr i64 kWorkspaceAlignment = 128; // each allocation has so many bytes more, to be aligned

// The first aligned address from this one on. The arithmetic must be unsigned, since the pointers
// of a discrete Intel GPU have their top bit set.
constexpr std::uintptr_t aligned_for_workspace(std::uintptr_t address) {
  return address + -address % kWorkspaceAlignment;
}
static_assert(aligned_for_workspace(0xff00'0000'0000'0040) == 0xff00'0000'0000'0080);

// A workspace is one block of memory, or several where a device cannot allocate so much at once.
constexpr int kMaxBlocks = 5;
using Blocks = std::array<void *, kMaxBlocks>;
using BlockSizes = std::array<i64, kMaxBlocks>;

// Within one block.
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

// Starts the next block whenever one would pass the largest allocation. No array is cut.
class SplitArena {
public:
  SplitArena(const Blocks &blocks, i64 max_allocation)
      : blocks_(blocks), limit_(max_allocation - kWorkspaceAlignment) {}

  template <class T = char> T *take(i64 count) {
    const i64 bytes = round_up(count * i64(sizeof(T)), kWorkspaceAlignment);
    const bool overflows = bytes > 0 && sizes_[block_] > 0 && sizes_[block_] + bytes > limit_;
    if (overflows && block_ + 1 < kMaxBlocks) ++block_;
    const std::uintptr_t at = reinterpret_cast<std::uintptr_t>(blocks_[block_]) + sizes_[block_];
    sizes_[block_] += bytes;
    return reinterpret_cast<T *>(at);
  }
  BlockSizes sizes() const { return sizes_; }

private:
  Blocks blocks_;
  i64 limit_;
  int block_ = 0;
  BlockSizes sizes_{};
};

} // namespace sel
