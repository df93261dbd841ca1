// ranked: rolling windows of middle length. A group sorts a tile once, for all the windows in
// it. A window is then a set of ranks, a bit for each, and its element of rank k is the one at the
// set's k-th bit. The sets are not stored: each is put together, 128 ranks at a time, from a few
// lines of a table. tile.hpp has the sort and the table, members.hpp the search in a set, and
// launch.hpp says what the lines mean. A longer window is first cut down by band.hpp.
#pragma once

#include "algorithms/windows/requests.hpp"
#include "algorithms/windows/thresholds.hpp"
#include "core/task.hpp"

namespace sel::ranked {

constexpr int kItems = 8;
constexpr int kTile = kGroup * kItems;
constexpr int kWords = kTile / 32;
constexpr int kLines = kWords + 1 + 32; // they fill the local memory

// For longer windows; see band.hpp. The band has room for the next rank, and for rounding.
constexpr int kBandWindows = (kTile - 2) / 3, kBand = kBandWindows + 4;
constexpr int kBandedSize = kBandWindows - 1 + kBand; // of a shortened window
static_assert(kBandedSize + kBandWindows - 1 == kTile);
constexpr int kLongestWindow = 0xffff;

struct Strategy {
  static constexpr auto kName = "ranked";

  bool takes_band;

  static Fit fit(const Task<op::Roll> &task, const Machine &machine) {
    const i64 size = task.request.axis.size, work = task.request.query.count * (size + 10000);
    return {!task.request.mask && size <= kLongestWindow,
            !Strategy(task, machine).takes_band || work <= machine.tuning[ranked_band_work]};
  }

  Strategy(const Task<op::Roll> &task, const Machine &machine) {
    // Several quantiles share a tile of whole windows, but each has a band of its own.
    const i64 whole = task.request.query.count > 1 ? kTile - 128 : machine.tuning[ranked_window];
    takes_band = task.request.axis.size > clamped<i64>(whole, kBandedSize, kTile);
  }
};

} // namespace sel::ranked
