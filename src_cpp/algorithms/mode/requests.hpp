// The requests behind mode.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// Each row's commonest valid element, the least of a tie, and how often it occurs. A row with
// nothing valid gets the count 0, and NaN, nodata or else 0.
//
// Only short rows can be read as they are. For others the plan says that it loses to a sort, and
// the rows must then go through DropElements, if there is a `where`, and through a sort.
struct Mode {
  Read x;
  CoOperand<u8> where;
  Written values;
  Operand<i64> counts;
  Ordering ordering;
  bool where_is_mask;
  bool is_sorted; // then `where` only says how many of a row's last elements were dropped

  SEL_REQUEST("mode", x, where, values, counts, ordering, where_is_mask, is_sorted)
};

// A copy of the rows, in which each element that `where` drops has the value that sorts last.
struct DropElements {
  Read x;
  CoOperand<u8> where;
  Written values;
  Ordering ordering;
  bool where_is_mask;

  SEL_REQUEST("drop_elements", x, where, values, ordering, where_is_mask)
};

} // namespace sel::op
