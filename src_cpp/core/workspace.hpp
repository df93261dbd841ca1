// The layout of each strategy's workspace. The planner lays it out over a null base to learn its
// size, and the algorithm over the caller's allocation to get its pointers.
#pragma once

#include "core/plan.hpp"

namespace sel {

class Arena {
public:
  explicit Arena(void *base) : base_(reinterpret_cast<std::uintptr_t>(base)) {}

  template <class T = char> T *take(i64 count) {
    const std::uintptr_t at = base_ + bytes_;
    bytes_ += round_up(count * i64(sizeof(T)), 128);
    return reinterpret_cast<T *>(at);
  }
  i64 bytes() const { return bytes_; }

private:
  std::uintptr_t base_;
  i64 bytes_ = 0;
};

// A 64-bit count that 32-bit atomics can add to.
struct Counter {
  u32 low;
  u32 high;

  SEL_FN i64 value() const { return i64(u64(high) << 32 | low); }
};

struct Bracket {
  u64 bounds[2];
  Counter below, at_low, inside, at_high;

  SEL_FN Tally tally() const {
    return {bounds[0], bounds[1], below.value(), at_low.value(), inside.value(), at_high.value()};
  }
};

// The search for one rank in one row.
struct Search {
  KeyRange range; // once settled, `rank` counts the ties before the element
  i64 valid;
  i64 index;
  u32 in_candidates; // the bracket's candidates hold the whole range
  u32 arrivals;      // groups that have added their histogram
  u32 ties;          // among the candidates
  u32 last_tie;
};

// Radix select and bracket, for one wave of rows. Everything before `keys` starts as zero.
struct SelectSpace {
  Search *searches;
  Search *earlier; // passes alternate between the two, and end in `searches`
  Bracket *brackets;
  Counter *valid;
  u32 *gathered;
  Counter *histograms;
  u32 *ties; // for each search and stretch
  i64 zeroed_bytes;
  void *keys; // the sample, then the candidates
  u32 *positions;
  i64 stretch; // at most kSelectBins of these make a row
  i64 stretches;
  i64 bytes;

  SelectSpace(const Plan &plan, i64 rows, void *base) {
    Arena arena(base);
    const i64 all_searches = rows * plan.searches_per_row();
    const i64 slots = plan.query.count * plan.sampling.capacity;
    stretch = round_up(ceil_div(plan.rows.length, kSelectBins), kScanTile);
    stretches = ceil_div(plan.rows.length, stretch);
    searches = arena.take<Search>(all_searches);
    earlier = arena.take<Search>(plan.parts > 1 ? all_searches : 0);
    brackets = arena.take<Bracket>(rows * plan.query.count);
    valid = arena.take<Counter>(rows);
    gathered = arena.take<u32>(rows);
    histograms = arena.take<Counter>(plan.parts > 1 ? all_searches * (kSelectBins + 1) : 0);
    ties = arena.take<u32>(plan.query.interpolates() ? 0 : all_searches * stretches);
    zeroed_bytes = arena.bytes();
    // The sample may spill into the positions, which are written only after it is done with.
    keys = arena.take(rows * slots * plan.key_bytes());
    positions = plan.keeps_positions() ? arena.take<u32>(rows * slots) : nullptr;
    bytes = greatest(arena.bytes(), zeroed_bytes + rows * plan.sampling.size * plan.key_bytes());
  }
};

// Passes alternate between two buffers. In `sort` the result is one of them.
struct SortSpace {
  u32 *tickets;
  u32 *notices;     // [row][tile][digit]
  i64 pass_bytes;   // each pass that looks back starts with these as zero
  u32 *totals;      // [row][digit], or with look-back [row][pass][digit]
  i64 zeroed_bytes; // and the first with these
  u32 *counts;      // [row][digit][chunk]
  u16 *leads;       // [row][tile][digit]
  void *keys[2];
  u32 *positions[2];
  i64 bytes;

  SortSpace(const Plan &plan, void *base) {
    Arena arena(base);
    const bool looks_back = plan.offsets == Offsets::looked_back;
    const bool counted = plan.offsets == Offsets::counted;
    const int passes = plan.key_bytes();
    const i64 lines = plan.rows.count * kSortBins, elements = plan.rows.count * plan.rows.length;
    const i64 tiles = ceil_div(plan.rows.length, kGroup * radix_items(passes));
    tickets = arena.take<u32>(looks_back);
    notices = arena.take<u32>(looks_back ? lines * tiles : 0);
    pass_bytes = arena.bytes();
    totals = arena.take<u32>(looks_back ? lines * passes : counted ? lines : 0);
    zeroed_bytes = arena.bytes();
    counts = counted && plan.chunks() > 1 ? arena.take<u32>(lines * plan.chunks()) : totals;
    leads = arena.take<u16>(counted ? lines * tiles : 0);
    for (int b = 0; b < 2; ++b) {
      keys[b] = arena.take(b < least(passes - 1, 1 + plan.indices) ? elements * passes : 0);
      positions[b] = arena.take<u32>(plan.indices && b < passes - !plan.spreads() ? elements : 0);
    }
    bytes = arena.bytes();
  }
};

// The best key of each chunk, and its index.
struct ExtremeSpace {
  void *keys;
  i64 *indices;
  i64 bytes;

  ExtremeSpace(const Plan &plan, void *base) {
    Arena arena(base);
    const i64 partials = plan.chunks() > 1 ? plan.rows.count * plan.chunks() : 0;
    keys = arena.take(partials * plan.key_bytes());
    indices = arena.take<i64>(partials);
    bytes = arena.bytes();
  }
};

// A tree of counts: each level sums kRunChunk entries of the one below, up to a single total.
struct RunSpace {
  std::vector<i64 *> levels;
  std::vector<i64> sizes;
  i64 bytes;

  RunSpace(const Plan &plan, void *base) {
    Arena arena(base);
    i64 size = plan.rows.length;
    do {
      size = ceil_div(size, kRunChunk);
      levels.push_back(arena.take<i64>(size));
      sizes.push_back(size);
    } while (size > 1);
    bytes = arena.bytes();
  }
};

// The host packs a key and its index into 8 bytes if both fit, and otherwise into 16.
inline bool packs_narrow(const Plan &plan) {
  return plan.key_bytes() <= 4 && plan.rows.length >> 32 == 0;
}

// Threads cannot share the second sort of host/coarse-inl.hpp, which may be as long as the first.
inline bool sorts_coarsely(const Plan &plan) {
  return plan.key_bytes() == 8 && plan.rows.length >> 32 == 0 && !plan.split;
}

// The entries that one thread of host_top_k holds: after a purge, half as many may come in.
inline i64 top_k_buffer(const Plan &plan) { return 2 * plan.count + 96; }

// A tile's pitch, in elements. The extra cache line spreads a column over all of L1's sets.
constexpr int lane_pitch(int element_bytes) {
  return (kHostLanes * element_bytes / 64 | 1) * 64 / element_bytes;
}

struct LanePosition {
  u32 rank;
  u32 low; // offsets into a tile of keys
  u32 high;
  float weight;
  double wide_weight;
};

// A step of the host's network. A reach is the first block in which any of its elements can end.
struct BlockMerge {
  u8 low;
  u8 high;
  u8 reach;
  u8 high_reach;
};
constexpr int kMergesPerBlock = 16; // enough for up to kHostLanesLength / 8 blocks

// The scratch of one host thread, or of all of them if they share each row.
struct HostSpace {
  void *panel;
  void *panel_values;
  void *panel_indices;
  void *work;
  void *entries;
  LanePosition *positions; // [target][count of valid elements]
  BlockMerge *merges;
  i64 bytes;

  HostSpace(const Plan &plan, void *base) {
    Arena arena(base);
    const i64 n = plan.rows.length, key = plan.key_bytes(), entry = packs_narrow(plan) ? 8 : 16;
    const bool orders =
        plan.strategy == Strategy::host_sort || plan.strategy == Strategy::host_top_k;
    const i64 staged =
        orders && plan.rows.out_step != 1 ? greatest<i64>(plan.panel, 1) * plan.count : 0;
    panel = arena.take(plan.panel * n * key);
    panel_values = arena.take(plan.values ? staged * key : 0);
    panel_indices = arena.take(plan.indices ? staged * (plan.wide_indices ? 8 : 4) : 0);

    i64 work_bytes = 0, entry_bytes = 0;
    if (plan.strategy == Strategy::host_lanes) {
      work_bytes = round_up(n, 8) * lane_pitch(int(key)) * key;
      entry_bytes = plan.indices ? round_up(n, 8) * lane_pitch(8) * 8 : 0;
    } else if (plan.strategy == Strategy::host_select) {
      work_bytes = n * key;
    } else if (plan.strategy == Strategy::host_bracket) {
      work_bytes = greatest(plan.sampling.size, plan.query.count * plan.sampling.capacity) * key;
    } else if (plan.strategy == Strategy::host_top_k) {
      entry_bytes = (plan.split ? plan.threads : 1) * top_k_buffer(plan) * entry;
    } else if (plan.strategy == Strategy::host_sort && plan.indices && key > 1) {
      const bool narrow = entry == 8 || sorts_coarsely(plan); // then wide results are the buffer
      entry_bytes = !narrow ? n * 16 : plan.wide_indices ? 0 : n * 8;
    }
    work = arena.take(work_bytes);
    entries = arena.take(entry_bytes);
    positions = arena.take<LanePosition>(
        plan.strategy == Strategy::host_lanes ? plan.query.count * (n + 1) : 0);
    merges = arena.take<BlockMerge>(
        plan.strategy == Strategy::host_lanes ? ceil_div(n, 8) * kMergesPerBlock : 0);
    bytes = arena.bytes();
  }
};

struct HostSpaces {
  const Plan &plan;
  char *base;
  i64 pitch;

  HostSpaces(const Plan &plan, void *base)
      : plan(plan), base(static_cast<char *>(base)), pitch(HostSpace(plan, nullptr).bytes) {}
  HostSpace operator[](int worker) const { return {plan, base + worker * pitch}; }
};

} // namespace sel
