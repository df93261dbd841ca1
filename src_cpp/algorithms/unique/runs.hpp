// What the kernels and the host's code share: where runs start, and what is written for each.
#pragma once

#include "algorithms/unique/requests.hpp"
#include "core/readers.hpp"

namespace sel::run_lengths {

// Reader is one of core/readers.hpp.
template <class Reader> struct RunsOfRow {
  Reader sorted;
  i64 length;
  i64 chunk; // elements to each. The last chunks may be short, or empty
  bool joins_nans;

  template <class Element>
  SEL_FN bool are_apart(const Element &first, const Element &second) const {
    return sorted.is_nan(first) ? !joins_nans : first < second; // NaNs come last
  }

  SEL_FN bool differ(i64 earlier, i64 later) const {
    return are_apart(sorted[earlier], sorted[later]);
  }

  SEL_FN bool starts_run(i64 i) const { return differ(greatest<i64>(i - 1, 0), i) | (i == 0); }

  // The start of the run that element i is in. Most runs are short, so it looks nearby first.
  SEL_FN i64 start_of(i64 i) const {
    i64 reach = 1;
    while (reach < i && !differ(i - reach, i)) reach *= 2;
    const i64 from = greatest<i64>(i - reach, 0);
    return from + partition_point(i - from, [&](i64 j) { return differ(from + j, i); });
  }
};

// T is as wide as an element.
template <class T> struct RunResults {
  const T *elements;
  const i64 *order;
  T *values;
  i64 *indices;
  i64 *inverse;
  i64 *counts;

  // A run's start is also what settles the count of the run before it.
  SEL_FN void start_run(i64 run, i64 start, T element, i64 previous_start) const {
    values[run] = element;
    if (indices) indices[run] = order[start];
    if (counts && run > 0) counts[run - 1] = start - previous_start;
  }
};

// Calls use(row, element), where the type of `element` is as wide as one.
template <class K, class R, class Use> void with_row(const Job<R> &job, Use use) {
  const i64 length = job.rows.length;
  const i64 chunk = round_up(ceil_div(length, job.request.chunks), kWalkStep);
  const auto row_of = [&]<class Reader>(Reader sorted) {
    return RunsOfRow<Reader>{sorted, length, chunk, job.request.joins_nans};
  };
  if constexpr (sizeof(K) >= 4) {
    if (is_complex(job.type))
      return use(row_of(NumberReader{job.request.x.data, 1, job.type}), Pair<K>{});
  }
  use(row_of(sorted_keys<K>(job)), K{});
}

template <class T> RunResults<T> results_of(const Job<op::WriteRuns> &job) {
  const op::WriteRuns &request = job.request;
  return {static_cast<const T *>(request.x.data),
          request.order.data,
          static_cast<T *>(request.values.data),
          request.indices.data,
          request.inverse.data,
          request.counts.data};
}

} // namespace sel::run_lengths
