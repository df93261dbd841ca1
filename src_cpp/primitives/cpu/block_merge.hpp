// The steps of lane_network-inl.hpp, for plans to make room for.
#pragma once

#include "core/common.hpp"

namespace sel {

constexpr int kBlock = 8;           // elements of a row that are sorted in registers
constexpr int kMergesPerBlock = 16; // enough for rows of kHostLanesLength

// A step of the network. A reach is the first block in which any of its elements can end.
struct BlockMerge {
  u8 low;
  u8 high;
  u8 reach;
  u8 high_reach;
};

} // namespace sel
