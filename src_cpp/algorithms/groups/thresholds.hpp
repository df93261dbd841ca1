// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// group_by_label gives each group a seat in local memory if groups <= min(seated_groups, the seats
// that the policy has room for).
SEL_THRESHOLD(seated_groups, 4096);
// One work-group sums the counts of up to max(summed_groups, groups / busy_groups) groups.
SEL_THRESHOLD(summed_groups, 4096);
// host_group_by_label queues its moves if min(groups, the result's cache lines) > host_open_groups,
// since the cache cannot keep a line open for each.
SEL_THRESHOLD(host_open_groups, 16384);

} // namespace sel
