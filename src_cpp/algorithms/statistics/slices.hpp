// A row source for operations that see only some of a row's elements. A *slice* is a row, or one
// of its groups. Each element of a slice is one of:
//
//   dropped   `where` skips it, or its weight is zero
//   missing   it is NaN or nodata, so its key is kMaxKey
//   valid     anything else. Without nodata, an integer's key may be kMaxKey too
#pragma once

#include "algorithms/statistics/requests.hpp"
#include "algorithms/statistics/weights.hpp"
#include "core/task.hpp"
#include "core/where.hpp"

namespace sel {

struct Weights {
  const void *data = nullptr;
  Rows rows;
  Type type;
  WeightCodec codec;
  bool refuses_bad = false;

  SEL_FN u64 magnitude(i64 origin, i64 index) const {
    return codec.magnitude(read_bits(data, origin + rows.stride(index), type));
  }
};

// Part of each row, in the order of its groups.
struct Segment {
  i64 first;
  i64 length;
};

struct Slice : Segment {
  i64 in, where, weights; // where its row starts in each
  i64 out;
};

template <class K> struct Slices {
  Input<K> input;
  Where where;
  Weights weights;
  const u32 *order = nullptr;
  const i64 *starts = nullptr;
  i64 groups = 1;
  i64 group_step = 0;

  // Both are clamped, since the labels may have changed while GroupByLabel read them.
  SEL_FN Segment segment(i64 group) const {
    if (!starts) return {0, input.rows.length};
    const i64 first = starts[group], end = least(starts[group + 1], input.rows.length);
    return first < end ? Segment{first, end - first} : Segment{0, 0};
  }
  SEL_FN i64 index(const Segment &segment, i64 i) const { return index(order, segment, i); }
  SEL_FN i64 index(const u32 *by, const Segment &segment, i64 i) const { // in the row
    return by ? least<i64>(by[segment.first + i], input.rows.length - 1) : segment.first + i;
  }

  SEL_FN Slice slice(i64 row, i64 group) const {
    const Origin at = input.rows.origin(row);
    return {segment(group), at.in, where.data ? where.rows.origin(row).in : 0,
            weights.data ? weights.rows.origin(row).in : 0, at.out + group * group_step};
  }

  SEL_FN K raw(const Slice &slice, i64 index) const {
    return input.data[slice.in + input.rows.stride(index)];
  }

  SEL_FN K last_valid_key() const { return K(kMaxKey<K> - input.codec.can_be_missing()); }

  // For a slice without `order`. Then only whole rows can have strides that wrap.
  SEL_FN Row<K> elements(const Slice &slice) const {
    const Stride &stride = input.rows.stride;
    return {input.data + slice.in + slice.first * stride.step, slice.length, stride, input.codec};
  }
  SEL_FN Row<u8> flags(const Slice &slice) const {
    const Stride &stride = where.rows.stride;
    return {where.data + slice.where + slice.first * stride.step, slice.length, stride, {}};
  }
};

template <class K> Slices<K> slices_of(const Job<op::Spread> &job) {
  return {input_of<K>(job), Where::of(job), {}};
}

template <class K> Slices<K> slices_of(const Job<op::Quantiles> &job) {
  const op::Quantiles &request = job.request;
  const Weights weights{job.request.weights.data, request.weights.rows, request.weights.type,
                        WeightCodec(request.weights.type, job.rows.length),
                        request.refuses_bad_weights};
  return {input_of<K>(job),        Where::of(job), weights,           job.request.order.data,
          job.request.starts.data, request.groups, request.group_step};
}

// What both operations' plans ask.
namespace statistics {
template <class R>
concept Operation = OneOf<R, op::Quantiles, op::Spread>;
}
inline i64 groups_of(const Task<op::Quantiles> &task) { return task.request.groups; }
inline i64 groups_of(const Task<op::Spread> &) { return 1; }
inline bool has_groups(const Task<op::Quantiles> &task) { return bool(task.request.starts); }
inline bool has_groups(const Task<op::Spread> &) { return false; }
inline int targets_of(const Task<op::Quantiles> &task) { return task.request.query.count; }
inline int targets_of(const Task<op::Spread> &) { return 1; }
// Of the keys that a search compares. For the robust statistics those are of Reals.
inline int measure_bytes(const Task<op::Quantiles> &task) { return task.key_bytes(); }
inline int measure_bytes(const Task<op::Spread> &task) {
  return task.request.needs_float64() ? 8 : 4;
}
template <statistics::Operation R> i64 mean_length(const Task<R> &task) {
  return ceil_div(task.rows.length, groups_of(task));
}

} // namespace sel
