// For kernels that have an item for each result.
#pragma once

#include "core/layout.hpp"

namespace sel {

struct Slot {
  i64 row;
  i64 index;
};

// The results of all rows, numbered so that neighbouring items write neighbouring elements.
class Slots {
public:
  Slots(const Rows &rows, i64 per_row)
      : along_(rows.out_step == 1), inner_(along_ ? per_row : rows.count) {}

  SEL_FN Slot operator[](i64 item) const {
    const auto [outer, inner] = inner_.divide(item);
    return along_ ? Slot{outer, inner} : Slot{inner, outer};
  }

private:
  bool along_;
  Divisor inner_;
};

} // namespace sel
