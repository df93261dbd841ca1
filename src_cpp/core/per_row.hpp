// An operand that has one value for each row.
#pragma once

#include "core/request.hpp"

namespace sel {

struct PerRow {
  const void *data; // null if there is no such operand
  Type type;
  Lattice<kMaxBatchDimensions> rows;

  explicit PerRow(const CoOperand<> &operand)
      : data(operand.data), type(operand.type), rows(operand.rows) {}

  SEL_FN u64 bits(i64 row) const { return read_bits(data, rows.origin(row).in, type); }
  SEL_FN i64 integer(i64 row) const { return GivenIndices{data, type}[rows.origin(row).in]; }
};

} // namespace sel
