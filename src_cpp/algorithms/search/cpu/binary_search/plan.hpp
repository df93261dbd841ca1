// host_binary_search: the kernels of binary_search on the host's threads, where none of the faster
// ways in run-inl.hpp and nearby-inl.hpp applies.
#pragma once

#include "algorithms/search/gpu/binary_search/plan.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_binary_search {

constexpr int kLongestStretch = 4 * kHostBlock; // that a block of needles encodes; it stays in L1

struct Strategy : OnHost, binary_search::Strategy {
  static constexpr auto kName = "host_binary_search";

  bool matches_keys = false;      // it is an isin, of needles that have the members' type
  i64 bitmap_bits = 0;            // that isin may use in place of the guide
  bool has_dense_needles = false; // enough of them to repay encoding the elements among them

  using binary_search::Strategy::fit;

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : OnHost(work(task, machine.tuning), machine), binary_search::Strategy(task, machine) {
    if constexpr (std::same_as<R, op::Search>) {
      matches_keys = !task.request.gives_places() && binary_search::compares_keys(task);
      if (matches_keys) bitmap_bits = bitmap_for(task, machine.tuning);
    }
    if constexpr (OneOf<R, op::Search, op::SearchRows>) {
      const i64 needles = task.request.needle_count;
      has_dense_needles = binary_search::compares_keys(task) &&
                          needles >= machine.tuning[host_block_needles] &&
                          task.rows.length <= needles * machine.tuning[host_needle_gap];
    }
  }

  i64 workspace_bytes(const Task<op::Search> &task) const {
    return greatest(binary_search::Strategy::workspace_bytes(task), bitmap_bits / 8);
  }

private:
  static i64 bitmap_for(const Task<op::Search> &task, const Tuning &tuning) {
    const i64 needles = task.request.needle_count;
    if (needles < tuning[host_guide_needles] ||
        needles * tuning[host_needle_cost] < task.rows.length)
      return 0;
    const i64 all_keys = i64(1) << least(8 * task.key_bytes(), 32);
    const i64 affordable = least(needles * tuning[host_bits_per_needle], tuning[host_bitmap_bits]);
    return round_up(least(all_keys + 1, affordable), 64);
  }

  static i64 work(const Task<op::Search> &task, const Tuning &tuning) {
    return task.request.needle_count * tuning[host_needle_cost];
  }
  static i64 work(const Task<op::SearchRows> &task, const Tuning &tuning) {
    return task.rows.count * task.request.needle_count * tuning[host_needle_cost];
  }
};

} // namespace sel::host_binary_search
