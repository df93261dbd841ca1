// Sets the dimensions of a plan whose strategy is chosen: teams, chunks, samples, workspace.
#pragma once

#include "core/plan.hpp"

namespace sel {

void size_for_device(Plan &plan, const Device &device, const Tuning &tuning);
void size_for_host(Plan &plan, const Device &device, const Tuning &tuning);

inline i64 merge_capacity(const Tuning &tuning, int entry_bytes) {
  return least<i64>(tuning.merge_length, kGroup * merge_items(entry_bytes));
}

// The smallest team, a power of two, that holds `length` keys.
inline int team_for(i64 length, int items) {
  return int(std::bit_ceil(u64(least<i64>(ceil_div(length, items), kGroup))));
}

} // namespace sel
