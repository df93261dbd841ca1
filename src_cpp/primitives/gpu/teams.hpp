// The sizes of teams, and their launch. primitives/gpu/group.hpp has what a team does.
#pragma once

#include "core/sizes.hpp"

namespace sel {

// A team is a power of two of neighbouring items: part of a sub-group, or else a whole group.
// This is the smallest that holds `length` keys.
inline int team_for(i64 length, int items) {
  return int(std::bit_ceil(u64(least<i64>(ceil_div(length, items), kGroup))));
}

template <class B, class Kernel>
void launch_teams(B &backend, const Kernel &kernel, i64 teams, int team_size) {
  const int group_size = team_size > kSubGroup ? team_size : kGroup / 2;
  backend.groups(kernel, ceil_div(teams, group_size / team_size), group_size);
}

} // namespace sel
