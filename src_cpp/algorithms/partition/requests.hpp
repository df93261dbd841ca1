// The request behind partition and argpartition, once their pivots are selected.
#pragma once

#include "algorithms/partition/thresholds.hpp" // which Python reads, before it makes a request
#include "core/request.hpp"

namespace sel::op {

// The stable order of the row if elements between two pivots counted as equal: its values or its
// int64 indices, never both. The results are dense, and `x` is wider than a byte.
struct Partition : Ranking {
  static constexpr int kMaxPivots = 4;

  Read pivots; // values, in order. Dense, with the axes of the results
  int pivot_count;

  int classes() const { return 2 * pivot_count + 1; }
  i64 results(i64 length) const { return length; }

  SEL_REQUEST("partition", x, values, indices, ordering, pivots, pivot_count)
};

} // namespace sel::op
