// For kernels that have an item for each result.
#pragma once

#include "core/layout.hpp"

namespace sel {

// The results of a row, numbered so that neighbouring items write neighbouring elements.
struct Slot {
  i64 row;
  i64 index;

  SEL_FN Slot(const Rows &rows, i64 count, i64 item) {
    const bool along = rows.out_step == 1;
    const i64 inner = along ? count : rows.count, outer = item < inner ? 0 : item / inner;
    row = along ? outer : item - outer * inner;
    index = along ? item - outer * inner : outer;
  }
};

} // namespace sel
