// A job of op::Filter, as its strategies see it.
#pragma once

#include "algorithms/windows/lines.hpp"
#include "algorithms/windows/requests.hpp"

namespace sel {

// Places, results or sizes along the three axes of a filter.
template <class T> struct Triple {
  T z, y, x;

  SEL_FN T product() const { return z * y * x; }
};

inline Triple<i64> window_of(const op::Filter &request) {
  return {request.window.z.size, request.window.y.size, request.window.x.size};
}

inline i64 result_count(const Task<op::Filter> &task) {
  return task.rows.count * task.request.window.z.length * task.request.window.y.length *
         task.request.window.x.length;
}

// Each row of the job is an image, whose lines run along x.
template <class K> struct Filtering {
  const K *data;
  K *values;
  Rows images;
  WindowAxis z, y;
  Lines<K> lines;

  explicit Filtering(const Job<op::Filter> &job)
      : data(static_cast<const K *>(job.request.x.data)),
        values(static_cast<K *>(job.request.values.data)), images(job.rows),
        z(job.request.window.z), y(job.request.window.y), lines(job, job.request.window.x) {}

  SEL_FN i64 area() const { return z.size * y.size * lines.axis.size; }

  SEL_FN const K *line(Origin image, i64 z_place, i64 y_place) const {
    const i64 k = z.source(z_place), j = y.source(y_place);
    return k < 0 || j < 0 ? nullptr : data + image.in + k * z.step + j * y.step;
  }

  SEL_FN K raw(Origin image, Triple<i64> place) const {
    return lines.raw(line(image, place.z, place.y), place.x);
  }

  SEL_FN bool has_result(Triple<i64> at) const {
    return at.z < z.length && at.y < y.length && at.x < lines.axis.length;
  }

  SEL_FN K *result(Origin image, Triple<i64> at) const {
    return values + image.out + at.z * z.out_step + at.y * y.out_step + at.x * lines.axis.out_step;
  }

  // Calls visit(raw) for each element of a result's window, in C order.
  template <class Visit> SEL_FN void visit_window(Origin image, Triple<i64> at, Visit visit) const {
    for (i64 k = 0; k < z.size; ++k) {
      for (i64 j = 0; j < y.size; ++j) {
        const K *own = line(image, at.z + k, at.y + j);
        for (i64 i = 0; i < lines.axis.size; ++i) visit(lines.raw(own, at.x + i));
      }
    }
  }

  SEL_FN K zero_at(i64 rank, Origin image, Triple<i64> at) const {
    return lines.zero_at(rank, [&](auto visit) SEL_INLINED { visit_window(image, at, visit); });
  }
};

} // namespace sel
