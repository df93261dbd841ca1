// square: median filters of 3 x 3, 5 x 5 and 7 x 7. A group loads a tile of keys into local memory,
// and each item goes down a column of it with the networks of algorithms/windows/square_median.hpp.
// In a tile with a missing element or a negative zero, each window is sorted by itself instead.
#pragma once

#include "algorithms/windows/tiling.hpp"

namespace sel::square {

constexpr int kColumns = kGroup / 2; // of keys in a tile. Two items share each
constexpr int lines_per_item(int key_bytes) { return key_bytes == 8 ? 8 : 16; }

inline bool is_square(const op::Filter &request, int largest) {
  const i64 size = request.window.x.size;
  return request.window.z.size == 1 && request.window.y.size == size && size % 2 == 1 &&
         size <= largest;
}

// Calls `use` with the size as a constant.
template <int Largest, class Use> void with_size(const op::Filter &request, Use use) {
  if (request.window.x.size == Largest) return use(std::integral_constant<int, Largest>{});
  if constexpr (Largest > 3) with_size<Largest - 2>(request, use);
}

struct Strategy {
  static constexpr auto kName = "square";

  Tiling tiling;

  static Fit fit(const Task<op::Filter> &task, const Machine &) {
    return {is_square(task.request, kPolicy.square_size(task.key_bytes()))};
  }

  Strategy(const Task<op::Filter> &task, const Machine &)
      : tiling(task, {1, 2 * lines_per_item(task.key_bytes()),
                      kColumns - int(task.request.window.x.size - 1)}) {}
};

} // namespace sel::square
