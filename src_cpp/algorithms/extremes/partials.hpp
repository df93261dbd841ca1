// The workspace of a search for the least key in rows that are cut into chunks.
#pragma once

#include "algorithms/extremes/requests.hpp"
#include "core/arena.hpp"
#include "core/task.hpp"

namespace sel {

// The least key of each chunk, and its index, as [row][chunk]. A row of one chunk needs none.
struct Partials {
  void *keys;
  i64 *indices;
  i64 bytes;

  Partials(const Task<op::Extreme> &task, i64 chunks, void *base) {
    Arena arena(base);
    const i64 count = chunks > 1 ? task.rows.count * chunks : 0;
    keys = arena.take(count * task.key_bytes());
    indices = arena.take<i64>(count);
    bytes = arena.bytes();
  }
};

} // namespace sel
