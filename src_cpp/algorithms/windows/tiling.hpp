// The results of a filter, cut into tiles.
#pragma once

#include "algorithms/windows/filtering.hpp"

#include <cstdlib>

namespace sel {

struct FilterTile {
  i64 image;
  Triple<i64> corner; // its first result, and its first place
};

class Tiling {
public:
  Triple<int> results; // of a tile. The last along an axis may have fewer

  Tiling(const Task<op::Filter> &task, Triple<int> results)
      : results(results), along_y_(ceil_div(task.request.window.y.length, results.y)),
        along_x_(ceil_div(task.request.window.x.length, results.x)) {
    const i64 per_image =
        ceil_div(task.request.window.z.length, results.z) * along_y_.value() * along_x_.value();
    count_ = per_image * task.rows.count;
    interleaved_ = std::abs(task.rows.batch[0].in) < std::abs(task.request.window.x.step);
    inner_ = Divisor(interleaved_ ? task.rows.count : per_image);
  }

  // The shape with the most results whose windows span at most `capacity` places, and whose sides
  // add up to at most `sides`.
  static Triple<int> largest(const op::Filter &request, i64 capacity, int sides) {
    Triple<int> best{1, 1, 1};
    for (int z = 1; z <= least<i64>(request.window.z.length, sides); ++z) {
      for (int y = 1; y <= least<i64>(request.window.y.length, sides - z); ++y) {
        const i64 lines = (z + request.window.z.size - 1) * (y + request.window.y.size - 1);
        const i64 x = least<i64>(capacity / lines - (request.window.x.size - 1), sides - z - y);
        if (x < 1) break;
        const Triple<int> shape{z, y, int(least(x, request.window.x.length))};
        if (shape.product() > best.product()) best = shape;
      }
    }
    return best;
  }

  // The places that a tile's windows span.
  Triple<i64> span(const op::Filter &request) const {
    return {results.z + request.window.z.size - 1, results.y + request.window.y.size - 1,
            results.x + request.window.x.size - 1};
  }

  i64 count() const { return count_; }

  SEL_FN FilterTile operator[](i64 number) const {
    const auto [outer, inner] = inner_.divide(number);
    const auto [band, x] = along_x_.divide(interleaved_ ? outer : inner);
    const auto [z, y] = along_y_.divide(band);
    return {interleaved_ ? inner : outer, {z * results.z, y * results.y, x * results.x}};
  }

private:
  Divisor along_y_, along_x_, inner_;
  i64 count_;
  bool interleaved_; // as the channels of a photo are. Images then take turns, to share the cache
};

} // namespace sel
