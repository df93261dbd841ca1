#pragma once

#include "algorithms/groups/requests.hpp"
#include "core/task.hpp"
#include "core/where.hpp"

namespace sel::group_by_label {

// Labels are read as their raw bits, so a negative one is a large one.
template <class K> struct Labels {
  Row<K> row;
  Where where;
  u64 limit; // of those that name a group

  explicit Labels(const Job<op::GroupByLabel> &job)
      : row{static_cast<const K *>(job.request.x.data), job.rows.length, job.rows.stride,
            Codec<K>(job.type, {}).unordered()},
        where(Where::of(job)), limit(job.request.groups) {
    if (is_signed_integer(job.type)) limit = least<u64>(limit, kSignBit<K>);
  }
};

// An array that is moved. If `to` is null, the request has no such array.
struct Moved {
  const void *from; // or null, for the elements' indices
  Stride stride;
  int bytes;
  void *to;

  static Moved elements_of(const Job<op::GroupByLabel> &job) {
    const op::GroupByLabel &own = job.request;
    return {own.elements.data, own.elements.rows.stride, own.moved_bytes(), own.moved.data};
  }
  static Moved weights_of(const Job<op::GroupByLabel> &job) {
    const op::GroupByLabel &own = job.request;
    return {own.weights.data, own.weights.rows.stride, size_of(own.weights.type),
            own.moved_weights.data};
  }
};

} // namespace sel::group_by_label
