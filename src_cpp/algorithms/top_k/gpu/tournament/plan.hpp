// tournament: top_k for a small k in a long row, in little more than one read.
//
// The row is cut into heats of 16 or more neighbouring elements. The k first elements of the stable
// order lie in the k heats with the least keys, so only those need a second look. The heats' least
// keys make the next round. If that is still too long for one team, it is cut into heats in turn.
//
//   heats.hpp    a launch for each round writes the next round's keys to the workspace
//   finals.hpp   one launch walks back from the last round to the row, and writes the results
#pragma once

#include "algorithms/top_k/requests.hpp"
#include "algorithms/top_k/thresholds.hpp"
#include "core/task.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel::tournament {

constexpr int kLeastHeat = 16;               // so the workspace is at most a fifteenth of the input
constexpr int kGreatestHeat = 2 * kSubGroup; // a sub-group's packs of 64-bit keys

// Round 0 is the row. Each later one has a key for every heat of the one before.
struct Rounds {
  i64 elements = 0;
  int heat_bits = 0;
  int last = 0;
  i64 pitch = 0; // the keys of all later rounds of one row

  SEL_FN i64 length(int round) const { return ((elements - 1) >> round * heat_bits) + 1; }
  SEL_FN i64 offset(int round) const {
    i64 sum = 0;
    for (int r = 1; r < round; ++r) sum += round_up(length(r), kLeastHeat); // keeps packs aligned
    return sum;
  }
};

struct Strategy {
  static constexpr auto kName = "tournament";
  static constexpr TopOrder kTopOrder = TopOrder::by_key;

  Rounds rounds;
  int team_size; // of the finals: at least a sub-group, and at least k

  static Fit fit(const Task<op::TopK> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, k = task.request.k;
    const bool has_packs = !task.rows.stride.wraps;
    return {k <= kGroup && n >> 32 == 0 && has_packs,
            n >= tuning[tournament_length] &&
                k <= least(n / tuning[tournament_ratio], tuning[tournament_count])};
  }

  Strategy(const Task<op::TopK> &task, const Machine &machine) {
    const i64 n = task.rows.length, k = task.request.k;
    // The finals read n / heat keys and then k heats, which balance at the square root.
    i64 heat = kLeastHeat;
    while (heat < kGreatestHeat && 2 * heat * k <= n / heat) heat *= 2;
    rounds = {n, lowest_bit(u32(heat)), 1};
    while (rounds.length(rounds.last) > machine.tuning[finals_keys]) ++rounds.last;
    rounds.pitch = rounds.offset(rounds.last + 1);

    // With two members for each result, few lists overflow. Few rows can afford a group each:
    // the finals fit half as many on a unit as a plain read does.
    const bool few_rows = task.rows.count < machine.busy_groups() / 2;
    team_size = few_rows ? kGroup : greatest(team_for(2 * k, 1), kSubGroup);
  }

  i64 workspace_bytes(const Task<op::TopK> &task) const {
    return task.rows.count * rounds.pitch * task.key_bytes();
  }
};

} // namespace sel::tournament
