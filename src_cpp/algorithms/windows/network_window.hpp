// What the networks for small footprints, on a GPU and on the host, know about a window.
//
// A network is compiled for a number of keys N, and serves any footprint of up to N cells, whose
// offsets in a tile it looks up. The keys that are left over are padding. If enough of those are
// made the least key, and the rest the greatest, then the wanted rank becomes N / 2, which takes
// fewer steps than a sort.
#pragma once

#include "algorithms/windows/footprint.hpp"

#include <algorithm>

namespace sel {

// The next N that has a network. Each has less than twice the steps of the one before.
constexpr int next_network(int keys) { return keys < 28 ? keys + 6 : keys == 28 ? 38 : 50; }
constexpr int kLeastNetwork = 10;

// Calls `use` with the least N that has room for so many keys, as a constant.
template <int Largest, int N = kLeastNetwork, class Use> void with_network(i64 keys, Use use) {
  if constexpr (N < Largest) {
    if (keys > N) return with_network<Largest, next_network(N)>(keys, use);
  }
  use(std::integral_constant<int, N>{});
}

// The side of the window, if it is a median that square_median.hpp can find. Otherwise 0.
inline int square_side(const op::Filter &request, int largest) {
  const auto [z, y, x] = window_of(request);
  const bool is_median = request.percentile && Percentile{*request.percentile}.is_median();
  const bool is_square = !request.footprint && z == 1 && y == x && x % 2 == 1;
  return is_median && is_square && x > 1 && x <= largest ? int(x) : 0;
}

// Calls `use` with that side as a constant.
template <int Largest, class Use> void with_side(int side, Use use) {
  if (side == Largest) return use(std::integral_constant<int, Largest>{});
  if constexpr (Largest > 3) with_side<Largest - 2>(side, use);
}

// For up to N cells, where N is at most 255.
template <int N> struct NetworkWindow {
  int offsets[N] = {};    // from the window's first place. Those of the padding are 0
  u8 least_valid[N] = {}; // for each rank, the fewest valid keys that want it or a greater one
  int rank = 0;           // that is wanted if all are valid

  // `steps` are those of the tile.
  NetworkWindow(const op::Filter &request, Triple<int> steps) {
    int cells = 0;
    for_each_cell(request, [&](Triple<i64> at) {
      offsets[cells++] = int(at.z * steps.z + at.y * steps.y + at.x * steps.x);
    });
    std::fill_n(least_valid, N, 255);
    for (int valid = 1; request.percentile && valid <= cells; ++valid) {
      rank = int(Percentile{*request.percentile}.rank(valid));
      least_valid[rank] = least(least_valid[rank], u8(valid));
    }
  }
};

} // namespace sel
