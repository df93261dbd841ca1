#pragma once

#include "core/task.hpp"

namespace sel {

// The bools of `where`. Null data keep every element.
struct Where {
  const u8 *data;
  Rows rows;
  bool is_mask;

  template <class R> static Where of(const Job<R> &job) {
    return {job.request.where.data, job.request.where.rows, job.request.where_is_mask};
  }

  SEL_FN bool keeps(u8 flag) const { return (flag != 0) != is_mask; }
  SEL_FN bool keeps(i64 origin, i64 index) const {
    return !data || keeps(data[origin + rows.stride(index)]);
  }
};

} // namespace sel
