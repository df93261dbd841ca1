// radix_select: selection in rows too long for one team. A search is the hunt for one rank in one
// row. It starts with the range of all keys, and each pass counts that range into 2048 bins and
// keeps the bin with the rank. Rows go in waves, which take turns in one workspace.
//
// The kernels of a wave hand over through its `RankSearch` records:
//
//   Narrow     narrow.hpp   makes passes until `range` is one key, and sets `valid`
//   CountTies  locate.hpp   if the element's index matters: counts that key in each stretch of the
//                           row, and among a bracket's candidates sets `ties` and `last_tie`
//   Locate     locate.hpp   reads the one stretch that has the element, and sets `index`
//   Reply      reply.hpp    a selection's results, from all of these
//
// top_k needs no index, and goes from Narrow to the kernels of in_order.hpp.
//
// The strategy `bracket` puts kernels before these, so that they read candidates and not the row.
// Its top_k does locate the last element, and Gather (reply.hpp) writes all up to that one.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/select/thresholds.hpp"
#include "algorithms/top_k/requests.hpp"
#include "core/arena.hpp"
#include "core/counter.hpp"
#include "core/task.hpp"
#include "primitives/sampling.hpp"

namespace sel::radix_select {

struct RankSearch {
  KeyRange range;    // once it is one key, `rank` counts the ties before the element
  i64 valid;         // the row's elements that are not missing
  i64 index;         // the element's
  u32 in_candidates; // the bracket's candidates hold the whole range
  u32 arrivals;      // groups that have added their histogram in this pass, or have gathered
  u32 ties;          // candidates with the settled key
  u32 last_tie;      // the greatest index of those
};

// What the strategy `bracket` found out about one target of one row.
struct Bracket {
  u64 bounds[2];
  Counter below, at_low, inside, at_high;

  SEL_FN BracketTally tally() const {
    return {bounds[0], bounds[1], below.value(), at_low.value(), inside.value(), at_high.value()};
  }
};

// The elements of a chunk that are less than top_k's last key, and those that have it.
struct Chosen {
  u32 lesser, ties;
};

// The workspace of one wave. Everything before `keys` starts as zero.
struct Space {
  RankSearch *searches;
  RankSearch *earlier; // passes alternate between the two, and end in `searches`
  Bracket *brackets;
  Counter *valid;      // for each row, as the bracket's filter counted
  u32 *gathered;       // for each row, top_k's results so far
  Counter *histograms; // for each search that groups share
  u32 *ties;           // for each search and stretch
  Chosen *chosen;      // for each row and part
  i64 zeroed_bytes;
  void *keys;      // the sample, then the candidates
  u32 *positions;  // the candidates' indices; null if they are not needed or do not fit
  Divisor stretch; // at most kSelectBins of these make a row
  i64 stretches;
  i64 bytes;
};

struct Strategy {
  static constexpr auto kName = "radix_select";
  static constexpr TopOrder kTopOrder = TopOrder::by_index;

  Sampling sampling; // of size zero, unless the strategy is `bracket`
  i64 part_length;   // the fewest elements that are worth a group
  i64 parts;         // groups that share a search
  i64 wave_rows;

  static Fit fit(const Task<op::Select> &task, const Machine &machine) {
    return {true, task.request.query.count <= machine.tuning[select_targets]};
  }
  static Fit fit(const Task<op::TopK> &task, const Machine &) {
    return {task.request.k >> 32 == 0};
  }

  template <class R>
  Strategy(const Task<R> &task, const Machine &machine, const Sampling &sampling = {})
      : sampling(sampling), part_length(machine.tuning[select_part]) {
    const i64 n = task.rows.length, rows = task.rows.count;
    // Fill the device once. Narrow fits half as many groups on a unit as a plain read does.
    const i64 useful =
        least(machine.busy_groups() / 2 / (rows * task.request.wanted().count), n / part_length);
    // Each pass of several groups is a launch, which a short row or a few candidates do not repay.
    const i64 few = machine.tuning[select_parts] * part_length;
    const bool few_candidates = sampling.size != 0 && sampling.capacity < few &&
                                n <= machine.tuning[lone_group_parts] * part_length;
    parts = greatest(n < few || few_candidates ? 1 : useful, (n >> 31) + 1); // counts have 32 bits

    const i64 all_at_once = space(task, rows, nullptr).bytes;
    // Waves of whole rows can come to nearly twice their budget.
    const i64 budget =
        least(workspace_budget(task, machine.tuning), machine.device.max_allocation / 2);
    wave_rows = ceil_div(rows, ceil_div(all_at_once, budget));
  }

  template <class R> i64 workspace_bytes(const Task<R> &task) const {
    return space(task, wave_rows, nullptr).bytes;
  }

  template <class R> Space space(const Task<R> &task, i64 rows, void *base) const {
    const Query query = task.request.wanted();
    const i64 n = task.rows.length, brackets = rows * query.count;
    const i64 searches = brackets * (query.interpolates() ? 2 : 1);
    const i64 slots = brackets * sampling.capacity;
    Arena arena(base);
    Space space;
    const i64 tile = kGroup * kPolicy.scan_items(task.key_bytes());
    space.stretch = Divisor(round_up(ceil_div(n, kSelectBins), tile));
    space.stretches = ceil_div(n, space.stretch.value());
    space.searches = arena.take<RankSearch>(searches);
    space.earlier = arena.take<RankSearch>(parts > 1 ? searches : 0);
    space.brackets = arena.take<Bracket>(brackets);
    space.valid = arena.take<Counter>(rows);
    space.gathered = arena.take<u32>(rows);
    space.histograms = arena.take<Counter>(parts > 1 ? searches * (kSelectBins + 1) : 0);
    space.ties = arena.take<u32>(query.interpolates() ? 0 : searches * space.stretches);
    space.chosen = arena.take<Chosen>(std::same_as<R, op::TopK> ? rows * parts : 0);
    space.zeroed_bytes = arena.bytes();
    space.keys = arena.take(slots * task.key_bytes());
    space.positions = task.request.has_indices() && n >> 32 == 0 ? arena.take<u32>(slots) : nullptr;
    // The sample may spill into the positions, which are written only after it is done with.
    const i64 sample_bytes = rows * sampling.size * task.key_bytes();
    space.bytes = greatest(arena.bytes(), space.zeroed_bytes + sample_bytes);
    return space;
  }
};

} // namespace sel::radix_select
