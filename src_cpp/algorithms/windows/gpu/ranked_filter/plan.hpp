// ranked_filter: filters with any footprint, of any size. A group takes a tile of results, and
// sorts the elements that their windows span. Each result then counts off the members of its own
// window among them, up to the rank that it wants.
//
// If the span does not fit on chip, it is sorted in *rounds*, each of which takes the elements
// between two bounds from a sample. The first round lies where the sample expects the results, and
// each result counts its members below that. Further rounds go up, and then down, only while some
// result is still open. The mode needs all rounds, from the least element up.
//
//   span.hpp      reads the span, and counts a window's members below a bound
//   members.hpp   tells each result which of 32 sorted elements are its members
//   results.hpp   percentiles and modes, from those members
//   launch.hpp    the rounds
#pragma once

#include "algorithms/windows/thresholds.hpp"
#include "algorithms/windows/tiling.hpp"

namespace sel::ranked_filter {

// A sub-group has a *block* of results: kRows lines, and a column for each lane.
constexpr int kRows = 4;

// The entries that each item sorts in a round.
constexpr int items_of(int key_bytes, bool finds_modes) {
  return finds_modes ? kPolicy.span_mode_items(key_bytes) : kPolicy.span_items(key_bytes);
}

inline int capacity(const Task<op::Filter> &task) {
  return items_of(task.key_bytes(), !task.request.percentile) * kGroup;
}

// Each line of a footprint's table has a word for every 32nd place, with the bits of 64 places from
// there on. Its places start at -32, so that a read may begin before the line.
constexpr i64 table_pitch(i64 width) { return (width + 31) / 32 + 1; }

struct Strategy {
  static constexpr auto kName = "ranked_filter";

  Triple<int> blocks{}; // of a tile, along each axis
  Triple<int> results{};
  int samples = 0; // for each bound, or 0 if one round takes the whole span
  int step;        // from one round's bound to the next
  Shared<u64> table;

  static Fit fit(const Task<op::Filter> &task, const Machine &) { return {!task.request.mask}; }

  Strategy(const Task<op::Filter> &task, const Machine &machine) {
    choose_tile(task);
    const i64 places = span_of(task.request, results).product(), room = capacity(task);
    // A greater span has fewer samples between the bounds of a round, so it needs more of them.
    if (places > room) samples = int(clamped<i64>(places / (16 * kGroup), 1, room / kGroup));
    const i64 wanted = room * machine.tuning[ranked_round_percent] / 100;
    step = int(clamped<i64>(wanted * kGroup / places, 1, 2 * kGroup));
    if (task.request.footprint) table = table_of(task.request);
  }

  i64 workspace_bytes(const Task<op::Filter> &) const {
    return table ? i64(table->size() * sizeof(u64)) : 0;
  }

private:
  // The arrangement of blocks whose tiles read and sort the fewest places. A tile that needs a
  // sample takes about 1.45 times as long for each.
  void choose_tile(const Task<op::Filter> &task) {
    const op::Filter &request = task.request;
    const Triple<i64> lengths = lengths_of(request);
    double least_cost = std::numeric_limits<double>::infinity();
    const i64 room = capacity(task);
    const auto consider = [&](Triple<int> arrangement, Triple<int> tile) {
      const i64 places = span_of(request, tile).product();
      const double cost =
          double(tile_count(request, tile)) * double(places + room) * (places > room ? 1.45 : 1);
      if (cost < least_cost) least_cost = cost, blocks = arrangement, results = tile;
    };
    for (int z = 1; z <= kSubGroups; z *= 2) {
      for (int y = 1; z * y <= kSubGroups; y *= 2) {
        const int x = kSubGroups / (z * y);
        Triple<int> own{int(least<i64>(z, lengths.z)), int(least<i64>(y * kRows, lengths.y)),
                        int(least<i64>(x * kSubGroup, lengths.x))};
        while (!PackedPlaces::can_number(span_of(request, own)))
          own = {(own.z + 1) / 2, (own.y + 1) / 2, (own.x + 1) / 2};
        consider({z, y, x}, own);
        // Leaving some lines of results out may save the sample, and all rounds but one.
        const Triple<i64> span = span_of(request, own);
        const i64 lines = room / (span.z * span.x) - (request.window.y.size - 1);
        if (lines > 0 && lines < own.y) consider({z, y, x}, {own.z, int(lines), own.x});
      }
    }
  }

  static Shared<u64> table_of(const op::Filter &request) {
    const Triple<i64> window = window_of(request);
    const i64 pitch = table_pitch(window.x);
    auto words = std::make_shared<std::vector<u64>>(window.z * window.y * pitch);
    for_each_cell(request, [&](Triple<i64> at) {
      u64 *word = words->data() + (at.z * window.y + at.y) * pitch + at.x / 32;
      word[0] |= u64(1) << (at.x % 32 + 32);
      word[1] |= u64(1) << at.x % 32;
    });
    return words;
  }
};

} // namespace sel::ranked_filter
