// The requests behind the rolling quantiles and the filters.
#pragma once

#include "algorithms/select/requests.hpp"
#include "algorithms/windows/window_axis.hpp"

namespace sel {

// The rank that scipy.ndimage gives a percentile p among n elements: min(int(n p / 100), n - 1).
struct Percentile {
  u64 bits; // of p, as a float64 from 0 to 100

  SEL_FN bool is_median() const { return bits == std::bit_cast<u64>(50.0); }

  // In float64, no quotient by 100 rounds up to an integer, so the product can be truncated first.
  SEL_FN i64 rank(i64 valid) const {
    if (is_median()) return valid / 2;
    const i64 product = RankDouble::from_double_bits(bits).times(valid).whole();
    return least(product / 100, greatest<i64>(valid - 1, 0));
  }
};

namespace op {

// Quantiles of the valid elements of a window, for each element of the row. It has no indices.
struct Roll : Select {
  Operand<const u8>
      mask; // optional, for the host alone. It has the strides of `x`, and marks missing elements
  std::optional<u64> percentile; // for a filter: it takes the place of the query's one quantile
  WindowAxis axis;
  u64 constant;    // the bits beyond a constant border
  i64 min_count;   // at least 1. A window with fewer valid elements gives what an empty slice gives
  i64 target_step; // between the results of two quantiles

  SEL_REQUEST("roll", x, mask, values, ordering, query, percentile, axis, constant, min_count,
              target_step)
};

// Where an image has fewer than three axes, the first ones are placeholders.
struct WindowAxes {
  WindowAxis z, y, x;
};

// A percentile of the valid elements of a window, or their mode, for each element of an image. Its
// rows are the images, and have the length 1.
struct Filter {
  Read x;
  Operand<const u8> mask; // as in Roll
  Written values;
  Ordering ordering;
  WindowAxes window;             // the box around the footprint
  Shared<u64> footprint;         // a bit for each place of that box, in C order. Null means all
  i64 cells;                     // how many of those bits are set
  std::optional<u64> percentile; // without it, the result is the mode
  u64 constant;

  SEL_REQUEST("filter", x, mask, values, ordering, window, footprint, cells, percentile, constant)
};

} // namespace op
} // namespace sel
