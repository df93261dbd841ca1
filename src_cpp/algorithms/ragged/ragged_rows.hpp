// Rows of many lengths, as stretches of one array.
#pragma once

#include "algorithms/ragged/requests.hpp"
#include "algorithms/statistics/requests.hpp"
#include "core/task.hpp"

namespace sel::ragged {

// Whether these are the quantiles of plain stretches of one array, with no index wanted.
inline bool is_ragged(const Task<op::Quantiles> &task) {
  const op::Quantiles &request = task.request;
  return request.starts && task.rows.count == 1 && !task.rows.stride.wraps && !request.order &&
         !request.where && !request.weights && !request.indices;
}

inline i64 rows_of(const Task<op::RaggedSort> &task) { return task.request.rows; }
inline i64 rows_of(const Task<op::Quantiles> &task) { return task.request.groups; }

template <class K> struct RaggedRows {
  const K *data;
  i64 length, step; // of the whole array
  Codec<K> codec;
  const i64 *starts;
  const u32 *order;
  i64 count;

  template <class R>
  explicit RaggedRows(const Job<R> &job)
      : data(input_of<K>(job).data), length(job.rows.length), step(job.rows.stride.step),
        codec(input_of<K>(job).codec), starts(job.request.starts.data),
        order(job.request.order.data), count(rows_of(job)) {}

  SEL_FN Row<K> stretch(i64 first, i64 elements) const {
    return {data + first * step, elements, {step}, codec};
  }
  SEL_FN Row<K> whole() const { return stretch(0, length); }

  // To share the work evenly, each element counts as 1 and each row as `weight`. This is the work
  // that comes before a row.
  SEL_FN i64 work_before(i64 row, i64 weight) const { return starts[row] + row * weight; }
};

} // namespace sel::ragged
