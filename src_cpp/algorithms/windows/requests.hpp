// The requests behind the rolling quantiles and median_filter.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/windows/window_axis.hpp"

namespace sel::op {

// One quantile of the valid elements of a window, for each element of the row. It has no indices.
struct Roll : Select {
  WindowAxis axis;
  u64 constant;  // the bits beyond a constant border
  i64 min_count; // at least 1. A window with fewer valid elements gives what an empty slice gives

  SEL_REQUEST("roll", x, values, ordering, query, axis, constant, min_count)
};

// Where an image has only two axes, `z` is a placeholder.
struct WindowAxes {
  WindowAxis z, y, x;
};

// The element of rank valid / 2 in a window, for each element of an image. Its rows are the images,
// and have the length 1.
struct Filter {
  Read x;
  Written values;
  Ordering ordering;
  WindowAxes window;
  u64 constant;

  SEL_REQUEST("filter", x, values, ordering, window, constant)
};

} // namespace sel::op
