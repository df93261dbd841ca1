// The requests behind ragged rows. Their quantiles are an op::Quantiles with `starts`.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// Copies the offsets `x`, which are integers of any type. If they fall anywhere, or leave
// [0, length], every start is 0 instead. So later launches can trust the starts.
struct CheckOffsets {
  Read x;
  Operand<i64> starts;
  i64 length;
  bool refuses_bad; // the host then throws for such offsets

  SEL_REQUEST("check_offsets", x, starts, length, refuses_bad)
};

// The stable order of each of `rows` stretches of `x`, which has one dimension. Indices count in
// `x`. Elements outside the rows stay in place.
//
// With a `k`, each row has k values and k indices instead: the first of its order, and then the
// value 0 and the index -1 for any places that are left.
struct RaggedSort : Ranking {
  Operand<const i64> starts; // from CheckOffsets
  // Optional, with a `k`: the rows are stretches of these indices into `x`. For the host they must
  // rise within each row, as host_group_by_label leaves them.
  Operand<const u32> order;
  i64 rows;
  i64 k;

  SEL_REQUEST("ragged_sort", x, starts, order, values, indices, ordering, rows, k)
};

} // namespace sel::op
