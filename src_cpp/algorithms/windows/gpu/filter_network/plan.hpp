// filter_network: filters with small footprints of any shape. A group loads a tile of keys into
// local memory. Each item goes down a column of it, and takes each window through a network in its
// registers, as algorithms/windows/network_window.hpp describes.
//
// In a tile with no missing element or negative zero, neighbouring windows share steps: the medians
// of odd squares through algorithms/windows/square_median.hpp, and others through pairs.hpp.
#pragma once

#include "algorithms/windows/network_window.hpp"
#include "algorithms/windows/tiling.hpp"

namespace sel::filter_network {

// The tile of a square has so many columns, and two items share each.
constexpr int kSquareColumns = kGroup / 2;
constexpr int square_lines_per_item(int key_bytes) {
  return key_bytes == 8 ? 8 : key_bytes <= 2 && kPolicy.pairs_keys ? 32 : 16;
}

// Any other tile has room for so many keys, and an item loads kBatch lines of a column at once.
constexpr int tile_keys(int key_bytes) { return key_bytes == 8 ? 3840 : 7680; }
constexpr int kBatch = 6;

// The places of a tile. Its columns are a power of two, and its lines a multiple of a batch.
struct TileShape {
  int planes = 0, lines = 0, columns = 0;
  Triple<int> results{};
};

struct Strategy {
  static constexpr auto kName = "filter_network";

  int side; // of a square, or 0
  TileShape shape;

  static Fit fit(const Task<op::Filter> &task, const Machine &) {
    if (task.request.mask) return {false};
    return {side_of(task) != 0 || (task.request.cells <= kPolicy.window_keys(task.key_bytes()) &&
                                   cheapest_shape(task).planes != 0)};
  }

  Strategy(const Task<op::Filter> &task, const Machine &) : side(side_of(task)) {
    const int lines = 2 * square_lines_per_item(task.key_bytes());
    shape = side == 0
                ? cheapest_shape(task)
                : TileShape{
                      1, lines + side - 1, kSquareColumns, {1, lines, kSquareColumns - (side - 1)}};
  }

private:
  static int side_of(const Task<op::Filter> &task) {
    return square_side(task.request, kPolicy.square_size(task.key_bytes()));
  }

  // By the instructions of an item, over all tiles. It has no planes if no window fits.
  static TileShape cheapest_shape(const Task<op::Filter> &task) {
    constexpr i64 kPerTile = 150, kPerLoad = 12, kPerCell = 6;
    const Triple<i64> window = window_of(task.request), lengths = lengths_of(task.request);
    TileShape best;
    double least_cost = std::numeric_limits<double>::infinity();
    for (int columns = kGroup; columns >= greatest<i64>(window.x, 32); columns /= 2) {
      const int room = tile_keys(task.key_bytes()) / columns, items = kGroup / columns;
      for (i64 planes = window.z; planes < window.z + lengths.z; ++planes) {
        const i64 wanted = round_up(lengths.y, 2); // so that all results come in pairs
        const i64 lines =
            least(room / planes / kBatch * kBatch, round_up(wanted + window.y - 1, kBatch));
        if (lines < window.y) break;
        const i64 height = greatest<i64>(least(lines - window.y + 1, wanted) / 2 * 2, 1);
        const Triple<int> results{int(planes - window.z + 1), int(height),
                                  int(columns - window.x + 1)};
        const i64 loads = ceil_div(planes * lines / kBatch, items) * kBatch;
        const i64 cells = results.z * round_up(ceil_div(results.y, items), 2) * task.request.cells;
        const double cost = double(tile_count(task.request, results)) *
                            double(kPerTile + kPerLoad * loads + kPerCell * cells);
        if (cost < least_cost)
          least_cost = cost, best = {int(planes), int(lines), columns, results};
      }
    }
    return best;
  }
};

} // namespace sel::filter_network
