// items: the small operations from which the Python layer composes the less common functions. Each
// has an item for each result and no local memory, so the host can run the same kernels.
#pragma once

#include "core/arena.hpp"
#include "core/task.hpp"

#include <vector>

namespace sel::items {

template <class R>
concept Operation =
    OneOf<R, op::SelectSorted, op::Label, op::Search, op::SearchRows, op::Take, op::Copy, op::Fill,
          op::Write, op::ComplexKeys, op::Runs, op::Differences>;

// The workspace of Runs, a tree of counts. Each level sums kRunChunk entries of the one below, up
// to a single total.
struct RunTree {
  std::vector<i64 *> levels;
  std::vector<i64> sizes;
  i64 bytes;

  RunTree(i64 length, void *base) {
    Arena arena(base);
    i64 size = length;
    do {
      size = ceil_div(size, kRunChunk);
      levels.push_back(arena.take<i64>(size));
      sizes.push_back(size);
    } while (size > 1);
    bytes = arena.bytes();
  }
};

struct Strategy {
  static constexpr auto kName = "items";

  template <Operation R> static Fit fit(const Task<R> &, const Machine &) { return {true}; }

  template <class R> Strategy(const Task<R> &, const Machine &) {}

  static i64 workspace_bytes(const Task<op::Runs> &task) {
    return RunTree(task.rows.length, nullptr).bytes;
  }
};

} // namespace sel::items
