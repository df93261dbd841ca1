// The request behind keep_top.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// A row of floats, with `fill` in place of all but a prefix of its descending order: the first k,
// and of those the fewest whose share of their softmax reaches p. `values` may be `x`.
struct KeepTop {
  Read x;
  Written values;
  CoOperand<> counts, shares; // optional: each row's own k and p
  std::optional<i64> count;   // or else those of all rows
  std::optional<double> share;
  u64 fill;

  bool needs_float64() const { return x.type == Type::Float64; }

  SEL_REQUEST("keep_top", x, counts, shares, values, count, share, fill)
};

} // namespace sel::op
