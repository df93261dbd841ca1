// host_filter_network: filters with small footprints of any shape. It is `filter_network`, with a
// window in each SIMD lane and a tile in the cache. The channels of a colour image are just more
// lanes.
//
//   tile-inl.hpp       reads a tile's keys, and writes its results
//   networks-inl.hpp   the ways from the one to the other
//
// Keys do not have the sign of a zero. If a result needs that sign, `host_ranked_filter` computes
// the whole tile again.
#pragma once

#include "algorithms/windows/cpu/ranked_filter/plan.hpp"
#include "algorithms/windows/network_window.hpp"

namespace sel::host_filter_network {

constexpr int kLargestSide = 9;   // of a square whose windows share their steps
constexpr int kMostCentred = 28;  // keys in a network that stays in registers
constexpr int kMostCells = 248;   // a lane counts its valid keys in a key's own width
constexpr int kMostChannels = 64; // of one tile
constexpr i64 kTileBytes = 256 << 10;

struct Strategy : OnHost {
  static constexpr auto kName = "host_filter_network";

  int side;            // of such a square, or 0
  int channels;        // neighbouring images that share a tile
  i64 bands;           // of so many images, along the innermost dimension of rows
  Triple<int> results; // of a tile, for each channel
  Triple<int> steps;   // between its keys
  std::shared_ptr<const NetworkWindow<kMostCells>> window;
  host_ranked_filter::Strategy for_zeros;

  static Fit fit(const Task<op::Filter> &task, const Machine &machine) {
    const i64 cells = task.request.cells;
    const bool has_fast_rival = task.request.percentile && !task.request.footprint;
    const i64 limit = machine.tuning[host_network_work] * (has_fast_rival ? 2 : 3) / 2;
    const bool is_cheap = cells * (task.key_bytes() + 3) <= limit;
    const bool has_short_offsets = window_of(task.request).product() <= 1 << 16;
    return {cells <= kMostCells && has_short_offsets,
            is_cheap || square_side(task.request, kLargestSide) != 0};
  }

  Strategy(const Task<op::Filter> &task, const Machine &machine)
      : OnHost(result_count(task) * ceil_div(task.request.cells, 32), machine),
        side(square_side(task.request, kLargestSide)), for_zeros(task, machine) {
    const op::Filter &request = task.request;
    const Tuning &tuning = machine.tuning;
    const Dimension across = task.rows.batch[0];
    const bool are_interleaved = across.in == 1 && std::abs(request.window.x.step) > 1;
    // A large window leaves no room for the margins of several channels.
    const i64 room = greatest<i64>(4096 / window_of(request).product(), 1);
    channels = int(are_interleaved ? least(least<i64>(across.size, kMostChannels), room) : 1);
    bands = ceil_div(across.size, channels);

    const Triple<i64> lengths = lengths_of(request);
    const i64 line = kCacheLine / task.key_bytes();
    const i64 planes = request.window.z.size > 1 ? 4 : 1;
    const i64 lines = round_up(ceil_div(tuning[host_network_lines], planes > 1 ? 2 : 1), 2);
    // A tall window gets shorter lines, so that its tile stays in the cache.
    const Triple<i64> column = span_of(request, Triple<i64>{planes, lines, 1});
    const i64 bytes =
        least(tuning[host_network_line_bytes], kTileBytes / (column.z * column.y) + 1);
    const i64 keys = round_up(bytes, kCacheLine) / task.key_bytes();
    results = {int(least(planes, lengths.z)), int(least(lines, round_up(lengths.y, side ? 2 : 1))),
               int(least(greatest<i64>(keys / channels, 1), lengths.x))};
    // The last vector of a line's results reads beyond the keys that it needs. An odd number of
    // cache lines spreads a column over the cache's sets.
    const Triple<i64> span = span_of(request, results);
    const i64 pitch = ((ceil_div(span.x * channels, line) + 1) | 1) * line;
    steps = {int(span.y * pitch), int(pitch), channels};
    window = std::make_shared<NetworkWindow<kMostCells>>(request, steps);
  }

  // Of a thread, whose tile and whose space for zeros are never in use together.
  i64 space_bytes(const Task<op::Filter> &task) const {
    const i64 tile_bytes = span_of(task.request, results).z * steps.z * task.key_bytes();
    return greatest(round_up(tile_bytes, kWorkspaceAlignment),
                    is_float(task.type) ? for_zeros.space(task, nullptr).bytes : 0);
  }

  i64 workspace_bytes(const Task<op::Filter> &task) const { return threads * space_bytes(task); }
};

} // namespace sel::host_filter_network
