// host_ranked_filter: filters with any footprint, at a cost that grows only with its width. A
// thread sorts a tile once, for all the windows in it, which then move down its columns. At each
// step, only the two ends of each vertical *run* of cells change.
//
//   tile-inl.hpp          reads a tile, and gives each element its rank
//   percentiles-inl.hpp   each window counts its members below its last result, and goes on from
//   there modes-inl.hpp         each window keeps a histogram of the tile's distinct keys
#pragma once

#include "algorithms/windows/thresholds.hpp"
#include "algorithms/windows/tiling.hpp"
#include "primitives/cpu/schedule.hpp"

namespace sel::host_ranked_filter {

constexpr int kChunk = 64;     // the ranks that are searched at once. Arrays have so many to spare
constexpr i64 kResultCost = 8; // the elements of work that a result counts for

// Offsets in a tile: of a vertical run's first cell, and of the place after its last.
struct CellRun {
  u32 first, end;
};

// A thread's memory.
struct Space {
  void *raw;
  void *keys;
  u64 *order;   // for sorting. Bytes need none
  u32 *ranks;   // by position
  u32 *places;  // by rank, packed
  i32 *columns; // kColumnArrays, with a number for each column of results
  i32 *counts;  // for a mode, by distinct key
  i64 bytes;
};
constexpr int kColumnArrays = 6;

struct Strategy : OnHost {
  static constexpr auto kName = "host_ranked_filter";

  Triple<int> results; // of a tile
  Triple<i64> span;
  Shared<CellRun> runs;
  Shared<u64> is_cell; // a bit for each packed place of a window. It is null for a box

  static Fit fit(const Task<op::Filter> &, const Machine &) { return {true}; }

  Strategy(const Task<op::Filter> &task, const Machine &machine)
      : OnHost(result_count(task) * kResultCost, machine),
        results(tile_for(task.request, machine.tuning)), span(span_of(task.request, results)),
        runs(runs_of(task.request)), is_cell(cell_bits(task.request)) {
    threads = int(least<i64>(threads, Tiling(task, results).count()));
  }

  i64 column_pitch() const { return round_up(results.x, kChunk) + kChunk; }

  Space space(const Task<op::Filter> &task, void *base) const {
    const i64 places = span.product();
    const bool are_bytes = task.key_bytes() == 1;
    Arena arena(base);
    Space space;
    space.raw = arena.take(places * task.key_bytes());
    space.keys = arena.take(places * task.key_bytes());
    space.order = arena.take<u64>(are_bytes ? 0 : places);
    space.ranks = arena.take<u32>(places + kChunk);
    space.places = arena.take<u32>(places + 2 * kChunk) + kChunk;
    space.columns = arena.take<i32>(kColumnArrays * column_pitch());
    space.counts = arena.take<i32>(task.request.percentile ? 0 : places);
    space.bytes = arena.bytes();
    return space;
  }

  i64 workspace_bytes(const Task<op::Filter> &task) const {
    return threads * space(task, nullptr).bytes;
  }

private:
  // The shape that sorts the fewest elements in all.
  static Triple<int> tile_for(const op::Filter &request, const Tuning &tuning) {
    const Triple<i64> window = window_of(request), lengths = lengths_of(request);
    const i64 wanted = tuning[host_filter_ratio] * window.product();
    const i64 capacity = greatest(tuning[host_filter_tile],
                                  least(wanted, (wanted + tuning[host_filter_large_tile]) / 2));
    Triple<int> best{1, 1, 1};
    double fewest = std::numeric_limits<double>::infinity();
    // Each length is tried in as many even parts as leave room for a column.
    const auto grown = [](i64 size, i64 length) {
      return size == length ? size + 1 : ceil_div(length, ceil_div(length, size + 1 + size / 8));
    };
    for (i64 z = 1; z <= lengths.z; z = greatest(z + 1, grown(z, lengths.z))) {
      for (i64 y = 1; y <= lengths.y; y = greatest(y + 1, grown(y, lengths.y))) {
        const i64 room = capacity / ((z + window.z - 1) * (y + window.y - 1)) - (window.x - 1);
        if (room < 1) break;
        const i64 x = ceil_div(lengths.x, ceil_div(lengths.x, least(room, i64(1) << 30)));
        const Triple<int> shape{int(z), int(y), int(x)};
        const Triple<i64> span = span_of(request, shape);
        // A window is counted afresh at the top of each column, a vector of them at a time.
        const double cost = double(tile_count(request, shape)) *
                            double(span.product() + z * round_up(x, 16) * request.cells / 256);
        if (cost < fewest && PackedPlaces::can_number(span)) fewest = cost, best = shape;
      }
    }
    return best;
  }

  Shared<CellRun> runs_of(const op::Filter &request) const {
    const Triple<i64> window = window_of(request);
    auto found = std::make_shared<std::vector<CellRun>>();
    for (i64 z = 0; z < window.z; ++z) {
      for (i64 x = 0; x < window.x; ++x) {
        const auto offset = [&](i64 y) { return u32((z * span.y + y) * span.x + x); };
        for (i64 y = 0, end; y < window.y; y = end + 1) {
          end = request.footprint ? y : window.y;
          while (end < window.y && has_cell(request, {z, end, x})) ++end;
          if (end > y) found->push_back({offset(y), offset(end)});
        }
      }
    }
    return found;
  }

  Shared<u64> cell_bits(const op::Filter &request) const {
    if (!request.footprint) return nullptr;
    const PackedPlaces packed(span);
    auto bits = std::make_shared<std::vector<u64>>();
    for_each_cell(request, [&](Triple<i64> at) {
      const u32 place = packed({int(at.z), int(at.y), int(at.x)});
      bits->resize(place / 64 + 1);
      bits->back() |= u64(1) << place % 64;
    });
    const auto [z, y, x] = window_of(request);
    bits->resize(packed({int(z - 1), int(y - 1), int(x - 1)}) / 64 + 1);
    return bits;
  }
};

} // namespace sel::host_ranked_filter
