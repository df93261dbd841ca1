// host_ragged: sorts or selects in rows of many lengths. Each thread takes a stretch of rows, and
// each row takes one of three ways.
//
//   short    It waits in a queue with others of about its length. A full queue goes through the
//            network of host_lanes, with a row in each SIMD lane.                   lanes-inl.hpp
//   longer   The thread gives it to the strategy that a plain row of that length gets.
//   longest  So does the caller afterwards, with all threads.                       rows-inl.hpp
//
// run-inl.hpp hands the rows out, and checks the offsets.
#pragma once

#include "algorithms/ragged/ragged_rows.hpp"
#include "algorithms/ragged/thresholds.hpp"
#include "algorithms/select/cpu/bracket/plan.hpp"
#include "algorithms/sort/cpu/lanes/plan.hpp"
#include "algorithms/top_k/cpu/plan.hpp"

namespace sel::host_ragged {

constexpr int kLongestInLanes = host_lanes::kHostRankedLength; // a longer row is quicker alone
constexpr i64 kRowWeight = 8;                                  // see RaggedRows::work_before

// The task for a plain row of this length.
template <class Plain, class R> Task<Plain> plain_task(const Task<R> &task, i64 length) {
  Task<Plain> plain{task.type, {}, {}};
  static_cast<op::Ranking &>(plain.request) = task.request;
  plain.rows.length = length;
  return plain;
}

// One thread's memory. Where all threads share a row, their scratch takes the place of these.
struct Space {
  void *keys, *entries; // of the lanes
  void *scratch;
  i64 bytes;
};

struct Strategy : OnHost {
  static constexpr auto kName = "host_ragged";

  Tuning tuning;        // a long row is planned when its length is known
  i64 lanes_length = 0; // the longest row for each of the first two ways
  i64 alone_length = 0;
  i64 alone_bytes = 0, shared_bytes = 0; // of scratch
  i64 gathered_bytes = 0;                // for the elements in the request's `order`
  std::optional<host_top_k::Strategy> top_k;

  static Fit fit(const Task<op::CheckOffsets> &, const Machine &) { return {true}; }
  static Fit fit(const Task<op::RaggedSort> &, const Machine &) { return {true}; }
  static Fit fit(const Task<op::Quantiles> &task, const Machine &) {
    return {ragged::is_ragged(task)};
  }

  Strategy(const Task<op::CheckOffsets> &task, const Machine &machine)
      : OnHost(task.rows.length / 4, machine) {}

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine)
      : OnHost(task.rows.length + ragged::rows_of(task) * kRowWeight, machine),
        tuning(machine.tuning) {
    const i64 n = task.rows.length;
    lanes_length = least<i64>(least(tuning[host_ragged_lanes_length], n), kLongestInLanes);
    if constexpr (std::same_as<R, op::RaggedSort>) plan_top_k(task, machine);

    const i64 fair_share = greatest(n / (2 * kPiecesPerThread * threads), lanes_length);
    alone_length = threads == 1 ? n : least(n, greatest(fair_share, tuning[host_split_length]));
    alone_bytes = scratch_bytes(task, alone_length, 1);
    shared_bytes = alone_length < n ? scratch_bytes(task, n, threads) : 0;
  }

  template <OneOf<op::RaggedSort, op::Quantiles> R> i64 workspace_bytes(const Task<R> &task) const {
    return gathered_bytes + greatest(threads * space(task, nullptr).bytes, shared_bytes);
  }

  template <class R> Space space(const Task<R> &task, void *base) const {
    const i64 lines = round_up(lanes_length + 1, kBlock), key = task.key_bytes();
    Arena arena(base);
    Space space;
    space.keys = arena.take(lines * lane_pitch(int(key)) * key);
    space.entries = arena.take<u64>(task.request.has_indices() ? lines * lane_pitch(8) : 0);
    space.scratch = arena.take(alone_bytes);
    space.bytes = arena.bytes();
    return space;
  }

  template <class R>
  host_adaptive_sort::SortSizes sort_sizes(const Task<R> &task, i64 length, int sharers) const {
    return {plain_task<op::Sort>(task, length), tuning, sharers, task.request.has_wide_indices()};
  }

  bool sorts_for(const Query &query) const {
    return query.count > least<i64>(tuning[host_quickselect_targets], kHostTargets);
  }

  Sampling sampling_for(i64 length) const {
    return plan_sampling(length, tuning[sample_limit], std::nullopt, tuning);
  }

private:
  void plan_top_k(const Task<op::RaggedSort> &task, const Machine &machine) {
    const i64 n = task.rows.length, k = task.request.k;
    if (k == 0) return;
    Task<op::TopK> plain = plain_task<op::TopK>(task, n);
    plain.request.k = least(k, n);
    top_k.emplace(plain, machine);
    if (task.request.order) gathered_bytes = round_up(n * task.key_bytes(), kWorkspaceAlignment);
  }

  // A shorter row needs no more scratch, except that its buckets may have more room.
  template <class R> i64 sorting_bytes(const Task<R> &task, i64 length, int sharers) const {
    host_adaptive_sort::SortSizes sizes = sort_sizes(task, length, sharers);
    if (sizes.buckets) sizes.bucket_room = host_adaptive_sort::kMostRoom;
    return sizes.space(nullptr).bytes;
  }

  // For rows of up to this length.
  i64 scratch_bytes(const Task<op::RaggedSort> &task, i64 length, int sharers) const {
    if (!top_k) return sorting_bytes(task, length, sharers);
    // Threads share a top-k only if each has at least 2k elements.
    const i64 k = least(task.request.k, length);
    return 16 * greatest(host_top_k::room_for(k),
                         sharers * host_top_k::room_for(least(k, length / (2 * sharers))));
  }

  i64 scratch_bytes(const Task<op::Quantiles> &task, i64 length, int sharers) const {
    const Query &query = task.request.query;
    const i64 key = task.key_bytes();
    if (sorts_for(query))
      return round_up(length * key, kWorkspaceAlignment) + sorting_bytes(task, length, sharers);
    const Sampling sampling = sampling_for(greatest<i64>(length, kSubGroup));
    const i64 selected = least(length, greatest<i64>(tuning[host_bracket_length], kSubGroup));
    return key * greatest(selected, greatest(sampling.size, query.count * sampling.capacity));
  }
};

} // namespace sel::host_ragged
