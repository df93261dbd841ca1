// What the planner and the kernel of the passes agree on. panel.hpp has the terms.
#pragma once

#include "core/arena.hpp"
#include "core/counter.hpp"
#include "core/sizes.hpp"

namespace sel::statistics {

constexpr int kResidentPanels = 3; // groups on a compute unit

// What fits in a group's local memory, for measures of so many bytes.
struct PanelCapacity {
  int bins;  // shared among the panel's slices
  int slots; // of the list, which takes the place of the bins' masses

  static constexpr PanelCapacity of(int measure_bytes, bool weighs) {
    const int bins = kGroup * (weighs ? kPolicy.weighed_bins : kPolicy.pass_bins(measure_bytes));
    const int key = greatest(measure_bytes, 4);
    return {bins, weighs ? bins * 8 / (key + 8) : bins * 7 / 2 / key};
  }
};

// The settings of one launch.
struct PanelShape {
  int slices;       // to a panel: a power of two
  int targets;      // of each slice that one panel looks for
  int searches;     // of each slice: one for a pick, and else two for each target
  int slots_each;   // of the list, for each slice
  int longest_list; // of one bin
  bool is_huge;     // 32 bits may be too few for a count

  SEL_FN int slots() const { return slices * slots_each; }
  SEL_FN int unused_bin_bits() const { return is_huge ? 2 : 0; } // to make room for wide counts
};

// The most bytes of the structs that groups leave each other.
constexpr i64 kHeaderBytes = 16, kSliceStateBytes = 384, kSearchBytes = 40, kFindingsBytes = 80;

// The workspace of the groups that share panels. It starts as zero, up to the survivors.
struct SharedSpace {
  u32 *arrivals;   // [slot]
  u32 *counts;     // [slot][bin], and zero again after each pass
  Counter *masses; // the same, with weights or for huge slices
  u32 *filled;     // [slot][search], likewise
  void *keys;      // [slot][place in the list]
  u64 *key_masses; // the same, with weights
  void *headers;   // [slot]
  void *slices;    // [slot][slice]
  void *searches;  // [slot][search]
  u16 *sketches;   // [slot][bin], for the robust statistics
  void *findings;  // [group][slice]
  i64 zeroed_bytes;
  u32 *survivor_counts; // [group][slice]
  u32 *survivors;       // [group][slice][survivor_room]
  u32 survivor_room;
};

} // namespace sel::statistics
