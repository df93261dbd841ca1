// The shapes that a back end's kernels are compiled for. Each kernel has one source, and the build
// sets SEL_POLICY for the kernels and for the planner that goes with them.
//
// Registers decide. An item may have 1020 bytes of them on an H100, but only 256 on an Arc A770 or
// an Iris Xe, where the 16 lanes of a hardware thread share 4 KB. What does not fit goes to memory.
// `make intel-report` shows whether it fits.
#pragma once

namespace sel {

// A count for keys or entries of up to 2, 4, 8 and 16 bytes.
struct ByWidth {
  int of_2, of_4, of_8, of_16 = 0;

  constexpr int operator()(int bytes) const {
    return bytes <= 2 ? of_2 : bytes == 4 ? of_4 : bytes == 8 ? of_8 : of_16;
  }
};

struct Policy {
  const char *name;
  int lanes; // of a sub-group

  // What an item keeps in its registers, in each strategy.
  ByWidth network_items;
  ByWidth half_network_items; // for ranks up to the median, which need fewer of its steps
  ByWidth list_batch;         // the entries that `short_list` sorts at a time
  ByWidth team_items;
  ByWidth column_items; // in `bitonic`, for columns
  ByWidth slice_items;
  ByWidth weighed_items; // in `statistics`, each with a mass
  ByWidth pass_items;    // in its passes, and in `group_by_label`
  ByWidth pass_bins;     // that an item has there, in local memory
  int weighed_bins;      // the same, each with a mass
  int pass_searches;     // that a whole group has there, in local memory
  ByWidth bucket_items;
  ByWidth merge_items;
  ByWidth tile_items;    // in `sample_sort`, by the size of an entry
  ByWidth deal_counters; // that it scans there, in local memory
  int unsort_items;
  ByWidth radix_items;
  ByWidth radix_batch;  // of those, how many it writes at a time
  ByWidth stream_items; // in `threshold`
  ByWidth listed_items; // of its list, in local memory
  ByWidth filter_items; // in the one pass of `bracket`
  ByWidth scan_items;   // wherever else it streams over a row
  ByWidth top_p_bisect_items;
  ByWidth top_p_items;     // in the passes of `top_p_histogram`
  int top_p_bins;          // that an item asks for at once, in the scan after such a pass
  ByWidth slide_items;     // the longest window in `slide`
  ByWidth window_keys;     // the most cells of a footprint in `filter_network`
  ByWidth square_size;     // the longest side of a square there
  ByWidth span_items;      // in a round of `ranked_filter`
  ByWidth span_mode_items; // the same, beside the counts of a mode
  int span_loads;          // of those, how many it loads at once
  ByWidth span_listed;     // of those, what a sub-group lists at a time, in local memory

  int packed_key_bytes; // up to this width, an item streams over 16 bytes with one instruction
  int pack_alignment;   // the bytes to which that instruction needs them aligned
  bool skips_loads;     // a load under a condition does not hold up the next one
  bool pairs_keys;      // it has no 16-bit arithmetic, so two such keys are best kept in one word
  bool repeats_tiles;   // a sort's pass has the registers for a loop over tiles
};

namespace policies {

constexpr Policy nvidia{
    .name = "nvidia",
    .lanes = 32,
    .network_items = {32, 32, 32},
    .half_network_items = {96, 96, 32},
    .list_batch = {8, 8, 8, 4},
    .team_items = {32, 32, 16},
    .column_items = {64, 64, 32},
    .slice_items = {32, 32, 16},
    .weighed_items = {16, 16, 8},
    .pass_items = {16, 16, 8},
    .pass_bins = {16, 16, 16},
    .weighed_bins = 16,
    .pass_searches = 256,
    .bucket_items = {16, 16, 8},
    .merge_items = {16, 16, 16, 8},
    .tile_items = {0, 32, 32, 16},
    .deal_counters = {0, 4, 4, 4},
    .unsort_items = 16,
    .radix_items = {30, 30, 15}, // fills the local memory
    .radix_batch = {10, 10, 5},
    .stream_items = {16, 16, 8},
    .listed_items = {32, 32, 20},
    .filter_items = {32, 32, 16},
    .scan_items = {32, 16, 16},
    .top_p_bisect_items = {16, 16, 8},
    .top_p_items = {16, 16, 8},
    .top_p_bins = 2,
    .slide_items = {48, 48, 32},
    .window_keys = {50, 50, 50},
    .square_size = {9, 9, 7},
    .span_items = {12, 12, 8},
    .span_mode_items = {12, 12, 8},
    .span_loads = 3,
    .span_listed = {512, 512, 512},
    .packed_key_bytes = 2,
    .pack_alignment = 16,
    .skips_loads = true,
    .pairs_keys = true,
    .repeats_tiles = true,
};

constexpr Policy intel{
    .name = "intel",
    .lanes = 16, // the fewest that all of Intel's GPUs offer
    .network_items = {32, 16, 8},
    .half_network_items = {32, 16, 8},
    .list_batch = {8, 8, 4, 2},
    .team_items = {16, 16, 8},
    .column_items = {16, 16, 8},
    .slice_items = {8, 8, 4},
    .weighed_items = {4, 2, 2},
    .pass_items = {4, 4, 2},
    .pass_bins = {8, 8, 4},
    .weighed_bins = 4,
    .pass_searches = 128,
    .bucket_items = {4, 4, 2},
    .merge_items = {16, 16, 8, 4},
    .tile_items = {0, 16, 8, 8},
    .deal_counters = {0, 4, 4, 2},
    .unsort_items = 8,
    .radix_items = {12, 12, 8},
    .radix_batch = {4, 4, 2},
    .stream_items = {4, 4, 4},
    .listed_items = {12, 12, 8},
    .filter_items = {16, 16, 8},
    .scan_items = {16, 16, 8},
    .top_p_bisect_items = {8, 4, 4},
    .top_p_items = {8, 4, 4},
    .top_p_bins = 1,
    .slide_items = {20, 20, 12},
    .window_keys = {22, 22, 10},
    .square_size = {5, 5, 3},
    .span_items = {8, 8, 4},
    .span_mode_items = {4, 4, 4},
    .span_loads = 1,
    .span_listed = {256, 256, 256},
    .packed_key_bytes = 8,
    .pack_alignment = 4,
    .skips_loads = false,
    .pairs_keys = false,
    .repeats_tiles = false,
};

} // namespace policies

constexpr Policy kPolicy = policies::SEL_POLICY;

} // namespace sel
