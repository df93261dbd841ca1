// bisect: median filters whose window does not fit on chip. An item finds one median a bit at a
// time, and reads its whole window for each bit. It shares no work, and needs no memory.
#pragma once

#include "algorithms/windows/tiling.hpp"

namespace sel::bisect {

struct Strategy {
  static constexpr auto kName = "bisect";

  Tiling tiling; // of single results

  static Fit fit(const Task<op::Filter> &, const Machine &) { return {true}; }

  Strategy(const Task<op::Filter> &task, const Machine &) : tiling(task, {1, 1, 1}) {}
};

} // namespace sel::bisect
