// The sizes that all strategies share, and that are fixed when they are compiled.
#pragma once

#include "core/common.hpp"
#include "core/policy.hpp"

namespace sel {

// No kernel needs more than this, so one set of kernels serves every device of a back end.
constexpr int kSubGroup = kPolicy.lanes;
constexpr int kGroup = 256;
constexpr int kSubGroups = kGroup / kSubGroup;
constexpr int kLocalBytes = 32 * 1024;

constexpr int kSelectDigit = 11; // the bits that a pass of a selection settles, so three settle 32
constexpr int kSelectBins = 1 << kSelectDigit;
constexpr int kWalkStep = 128; // a chunk of primitives/gpu/walk.hpp is a multiple of this

// What an item and a group load at once when they stream over a row.
template <class K> constexpr int kScanItems = kPolicy.scan_items(sizeof(K));
template <class K> constexpr int kScanTile = kScanItems<K> * kGroup;

constexpr i64 kCacheLine = 64;
constexpr int kHostLanes = 64;         // rows that the host sorts side by side
constexpr int kHostLanesLength = 2048; // the longest of those rows
constexpr int kHostBlock = 1024;       // keys that the host encodes at a time; they stay in L1
constexpr int kHostTargets = 8;        // that share a pass, or a buffer that is not sorted
constexpr int kPiecesPerThread = 8;    // of a row, where each piece has tables to add up

// The pitch of a tile of lanes, in elements. The extra cache line spreads a column over L1's sets.
constexpr int lane_pitch(int element_bytes) {
  return int((kHostLanes * element_bytes / kCacheLine | 1) * kCacheLine / element_bytes);
}

} // namespace sel
