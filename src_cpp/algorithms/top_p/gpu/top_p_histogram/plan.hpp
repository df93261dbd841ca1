// keep_top. What stays of a row is a prefix of its stable order, so one place in that order, the
// *cut*, describes it. k and p are the same search with two *measures*: the cut is the first place
// at which the elements' count, or their mass, reaches what is wanted.
//
//   cut_team   a team holds a short row in registers, and bisects             team.hpp
//   cut        passes over a longer row narrow the search with histograms     kernel.hpp
//   host_cut   the same passes on the host                                    run-inl.hpp
//
// softmax.hpp defines the masses, goal.hpp reads k and p, and search.hpp leads from pass to pass.
#pragma once

#include "core/counter.hpp"
#include "primitives/cpu/schedule.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel::cut {

constexpr int kMostBins = kSelectBins;
constexpr int kFewestBins = 4;
constexpr int kLongestList = 512;

// An element that the last pass leaves undecided.
struct Listed {
  u64 key;
  i64 index;
  u64 mass;
};

// A short row gets fewer bins and a shorter list, since both cost the same for every row.
struct Sizes {
  int bin_bits;
  int list_length;

  Sizes(i64 length, const Tuning &tuning)
      : bin_bits(
            bit_length(clamped<i64>(least(length / 4, tuning.cut_bins), kFewestBins, kMostBins)) -
            1),
        list_length(int(least(clamped<i64>(length / 16, 32, kLongestList), tuning.cut_list))) {}

  SEL_FN int bins() const { return 1 << bin_bits; }
};

struct TeamStrategy {
  static constexpr auto kName = "cut_team";

  int size; // items to a row

  static Fit fit(const Task<op::KeepTop> &task, const Machine &machine) {
    const i64 n = task.rows.length;
    return {n <= kGroup * kPolicy.cut_team_items(task.key_bytes()),
            n <= machine.tuning.cut_team_length};
  }

  TeamStrategy(const Task<op::KeepTop> &task, const Machine &)
      : size(team_for(task.rows.length, kPolicy.cut_team_items(task.key_bytes()))) {}
};

// What the groups that share a row leave each other.
constexpr i64 kSearchBytes = 192;
struct Space {
  u32 *arrivals;  // [row]. This and the next two are zero between passes
  u32 *listed;    // [row]
  Counter *bins;  // [row][bin]
  void *searches; // [row]
  void *surveys;  // [row][part], of two keys each
  Listed *lists;  // [row][list_length]
  i64 bytes;
};

struct Strategy {
  static constexpr auto kName = "cut";

  Sizes sizes;
  int parts;  // groups to a row
  int rounds; // the histograms that they share. The last of them to finish makes any more alone

  static Fit fit(const Task<op::KeepTop> &, const Machine &) { return {true}; }

  Strategy(const Task<op::KeepTop> &task, const Machine &machine)
      : sizes(task.rows.length, machine.tuning) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length;
    const i64 resident = machine.device.compute_units * tuning.cut_groups_per_unit;
    parts = int(greatest<i64>(least(resident / task.rows.count, n / tuning.cut_part), 1));
    if (workspace_bytes(task) > workspace_budget(task, tuning)) parts = 1;

    // A launch that finds nothing to do still costs microseconds, which only a long row can spare.
    const i64 longest_search = 1 + ceil_div(8 * task.key_bytes(), sizes.bin_bits) +
                               ceil_div(bit_length(n), sizes.bin_bits);
    const op::KeepTop &request = task.request;
    const int searches = (request.count || request.counts) + (request.share || request.shares);
    rounds = searches * int(n < tuning.cut_long_length ? tuning.cut_rounds : longest_search);
  }

  Space space(const Task<op::KeepTop> &task, void *base) const {
    const i64 rows = parts > 1 ? task.rows.count : 0;
    Arena arena(base);
    Space space;
    space.arrivals = arena.take<u32>(rows);
    space.listed = arena.take<u32>(rows);
    space.bins = arena.take<Counter>(rows * sizes.bins());
    space.searches = arena.take(rows * kSearchBytes);
    space.surveys = arena.take<u64>(rows * parts * 2);
    space.lists = arena.take<Listed>(rows * sizes.list_length);
    space.bytes = arena.bytes();
    return space;
  }

  i64 workspace_bytes(const Task<op::KeepTop> &task) const { return space(task, nullptr).bytes; }
};

// Each thread has bins and a list. They share each row, or else take whole ones.
struct HostStrategy : OnHost {
  static constexpr auto kName = "host_cut";

  struct Space {
    u64 *bins;
    Listed *list;
    i64 bytes;
  };

  Sizes sizes;
  bool split;

  static Fit fit(const Task<op::KeepTop> &, const Machine &) { return {true}; }

  HostStrategy(const Task<op::KeepTop> &task, const Machine &machine)
      : OnHost(task.rows.count * task.rows.length, machine),
        sizes(task.rows.length, machine.tuning), split(should_split(task.rows, machine.tuning)) {
    if (!split) threads = int(least<i64>(threads, task.rows.count));
  }

  Space space(void *base) const {
    Arena arena(base);
    return {arena.take<u64>(sizes.bins()), arena.take<Listed>(sizes.list_length), arena.bytes()};
  }

  i64 workspace_bytes(const Task<op::KeepTop> &) const { return threads * space(nullptr).bytes; }
};

} // namespace sel::cut
