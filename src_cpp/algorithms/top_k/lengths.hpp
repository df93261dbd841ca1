// top_k's `lengths`, for the strategies that read them.
#pragma once

#include "core/per_row.hpp"
#include "core/row.hpp"
#include "core/task.hpp"

namespace sel {

struct Lengths : PerRow {
  template <class R> explicit Lengths(const Job<R> &job) : PerRow(operand_of(job.request)) {}

  // Row::load pads what is left with kMaxKey, as op::TopK asks.
  template <class K> SEL_FN Row<K> cut(Row<K> row, i64 number) const {
    if (data) row.length = clamped<i64>(integer(number), 0, row.length);
    return row;
  }

private:
  template <class R> static CoOperand<> operand_of(const R &request) {
    if constexpr (requires { request.lengths; }) return request.lengths;
    return {};
  }
};

} // namespace sel
