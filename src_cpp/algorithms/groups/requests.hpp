// The request that comes before the statistics of groups.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// Sorts one row by its labels, which are `x`. It drops the elements that `where` skips, and those
// whose label is not in [0, groups). On a GPU, the order within a group is not fixed.
struct GroupByLabel {
  Read x;
  CoOperand<u8> where;
  CoOperand<> elements; // if absent, their indices are moved, as uint32
  Written moved;
  CoOperand<> weights; // optional, beside `elements`
  Written moved_weights;
  Operand<i64> starts; // of each group in `moved`, then the end of the last, and then a spare
  bool where_is_mask;
  i64 groups;

  int moved_bytes() const { return elements ? size_of(elements.type) : sizeof(u32); }
  // Labels and places have 32 bits.
  bool fits(i64 length) const { return length >> 32 == 0 && groups >> 31 == 0; }

  SEL_REQUEST("group_by_label", x, where, elements, moved, weights, moved_weights, starts,
              where_is_mask, groups)
};

} // namespace sel::op
