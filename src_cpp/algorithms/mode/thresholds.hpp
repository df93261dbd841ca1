// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// An item looks for the longest run among n / parts elements of a sorted row, where parts is as
// great as leaves n / parts >= mode_part and rows * parts <= mode_items.
SEL_THRESHOLD(mode_part, 64);
SEL_THRESHOLD(mode_items, 1 << 17);

} // namespace sel
