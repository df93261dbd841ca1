// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// partition sorts instead if n <= partition_sort_length * pivots^2,
SEL_THRESHOLD(partition_sort_length, 2048);
// or if pivots > partition_pivots. For 16-bit types, whose sort is cheaper, that bound is
// narrow_partition_pivots.
SEL_THRESHOLD(partition_pivots, 4);
SEL_THRESHOLD(narrow_partition_pivots, 1);

} // namespace sel
