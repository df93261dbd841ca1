// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// If groups > seated_groups, many of a tile's labels find no seat in local memory. group_by_label
// then keeps each element's turn from the count, so that the move needs no atomics.
SEL_THRESHOLD(seated_groups, 512);
// host_group_by_label queues its moves if min(groups, the result's cache lines) > host_open_groups,
// since the cache cannot keep a line open for each.
SEL_THRESHOLD(host_open_groups, 16384);

} // namespace sel
