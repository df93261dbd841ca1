// An axis that a window moves along. A *place* counts from the start of the first result's window,
// so the window of result i covers the places from i to i + size - 1, also beyond the array's ends.
#pragma once

#include "core/divisor.hpp"

namespace sel {

// What lies beyond the ends. The first five are the modes of scipy.ndimage.
enum class Border : u8 { reflect, mirror, wrap, nearest, constant, missing };

struct WindowAxis {
  i64 size = 1;   // of a window
  i64 before = 0; // its elements that come before its result's own
  Border border = Border::nearest;
  i64 length = 1;
  i64 step = 0;
  i64 out_step = 0;
  Divisor period; // of the first three borders

  WindowAxis laid_on(i64 length, i64 step, i64 out_step) const {
    WindowAxis axis{size, before, border, length, step, out_step};
    axis.period = Divisor(border == Border::reflect  ? 2 * length
                          : border == Border::mirror ? greatest<i64>(2 * length - 2, 1)
                                                     : length);
    if (border == Border::missing) { // a window gains nothing by reaching further than the array
      axis.before = least(before, length - 1);
      axis.size = axis.before + least(size - before, length);
    }
    return axis;
  }

  SEL_FN i64 places() const { return length + size - 1; }

  SEL_FN bool are_inside(i64 first, i64 count) const {
    return first >= before && first + count <= before + length;
  }

  // The index of the element at a place, or -1 for a constant or a missing one.
  SEL_FN i64 source(i64 place) const {
    const i64 i = place - before;
    if (u64(i) < u64(length)) return i;
    if (border >= Border::constant) return -1;
    if (border == Border::nearest) return i < 0 ? 0 : length - 1;
    const i64 rest = period.divide(i < 0 ? ~i : i).remainder;
    const i64 turn = i < 0 ? period.value() - 1 - rest : rest;
    return turn < length ? turn : period.value() - turn - (border == Border::reflect);
  }

  // How many places of a result's window are not missing by the border's rule.
  SEL_FN i64 present(i64 result) const {
    if (border != Border::missing) return size;
    return least(result - before + size, length) - greatest<i64>(result - before, 0);
  }
};

} // namespace sel
