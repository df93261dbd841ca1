// A job of op::Filter, as its strategies see it.
#pragma once

#include "algorithms/windows/footprint.hpp"
#include "algorithms/windows/lines.hpp"

namespace sel {

inline i64 result_count(const Task<op::Filter> &task) {
  return task.rows.count * lengths_of(task.request).product();
}

// Each row of the job is an image, whose lines run along x.
template <class K> struct Filtering {
  K *values;
  Rows images;
  WindowAxis z, y;
  Lines<K> lines;
  int cells;
  bool finds_modes;
  Percentile percentile;
  int rank = int(percentile.rank(cells)); // in a window with nothing missing

  explicit Filtering(const Job<op::Filter> &job)
      : values(static_cast<K *>(job.request.values.data)), images(job.rows),
        z(job.request.window.z), y(job.request.window.y), lines(job, job.request.window.x),
        cells(int(job.request.cells)), finds_modes(!job.request.percentile),
        percentile{job.request.percentile.value_or(0)} {}

  SEL_FN const K *line(Origin image, i64 z_place, i64 y_place) const {
    const i64 k = z.source(z_place), j = y.source(y_place);
    return k < 0 || j < 0 ? nullptr : lines.data + image.in + k * z.step + j * y.step;
  }

  SEL_FN K raw(Origin image, Triple<i64> place) const {
    return lines.raw(line(image, place.z, place.y), place.x);
  }

  SEL_FN K *result(Origin image, Triple<i64> at) const {
    return values + image.out + at.z * z.out_step + at.y * y.out_step + at.x * lines.axis.out_step;
  }

  // The results from `corner` on, up to `most` along each axis.
  SEL_FN Triple<int> results_from(Triple<i64> corner, Triple<int> most) const {
    return {int(least<i64>(most.z, z.length - corner.z)),
            int(least<i64>(most.y, y.length - corner.y)),
            int(least<i64>(most.x, lines.axis.length - corner.x))};
  }
};

SEL_FN Triple<i64> operator+(Triple<i64> corner, Triple<int> by) {
  return {corner.z + by.z, corner.y + by.y, corner.x + by.x};
}

} // namespace sel
