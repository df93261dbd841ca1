// The results of a filter, cut into tiles.
#pragma once

#include "algorithms/windows/filtering.hpp"

#include <cstdlib>

namespace sel {

struct FilterTile {
  i64 image;
  Triple<i64> corner; // its first result, and its first place
};

// Of one image.
inline i64 tile_count(const op::Filter &request, Triple<int> results) {
  const Triple<i64> lengths = lengths_of(request);
  return ceil_div(lengths.z, results.z) * ceil_div(lengths.y, results.y) *
         ceil_div(lengths.x, results.x);
}

class Tiling {
public:
  Triple<int> results; // of a tile. The last along an axis may have fewer

  Tiling(const Task<op::Filter> &task, Triple<int> results)
      : Tiling(task, results, task.rows.count) {}

  // For a strategy that numbers the images in its own way.
  Tiling(const Task<op::Filter> &task, Triple<int> results, i64 images)
      : results(results), along_y_(ceil_div(task.request.window.y.length, results.y)),
        along_x_(ceil_div(task.request.window.x.length, results.x)) {
    const i64 per_image = tile_count(task.request, results);
    count_ = per_image * images;
    interleaved_ = std::abs(task.rows.batch[0].in) < std::abs(task.request.window.x.step);
    inner_ = Divisor(interleaved_ ? images : per_image);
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
