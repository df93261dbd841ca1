// The request behind sort and argsort.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// The stable order of the row: its values or its indices, never both.
struct Sort : Ranking {
  i64 results(i64 length) const { return length; }

  SEL_REQUEST("sort", x, values, indices, ordering)
};

} // namespace sel::op
