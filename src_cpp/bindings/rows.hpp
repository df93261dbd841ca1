// From the shape and strides of a request's `x` to its task's rows.
#pragma once

#include "planner/run.hpp"

#include <algorithm>
#include <bitset>
#include <stdexcept>

namespace sel::bindings {

using Shape = std::vector<i64>;

// An array's dimensions, outermost first.
struct Dimensions {
  std::vector<Dimension> kept;
  std::vector<Dimension> reduced;
  i64 out_step;
  std::bitset<128> reduces; // for each axis
  const Shape &out_strides;
};

// Of a view, and of the fields of a Placement in array_select/_engine/requests.py.
inline Dimensions dimensions_of(const Shape &shape, const Shape &strides, const Shape &axes,
                                const Shape &out_strides, i64 out_step) {
  Dimensions dimensions{{}, {}, out_step, 0, out_strides};
  for (size_t d = 0; d < shape.size(); ++d) {
    if (std::ranges::count(axes, i64(d)) != 0) {
      dimensions.reduced.push_back({shape[d], strides.at(d), 0});
      dimensions.reduces.set(d);
    } else {
      dimensions.kept.push_back({shape[d], strides.at(d), out_strides.at(d)});
    }
  }
  return dimensions;
}

// Only picks depend on the order within a row: through their index, or the sign of a zero.
template <class R> bool takes_any_order(const Task<R> &task) {
  if constexpr (OneOf<R, op::Select, op::Quantiles>) {
    const R &request = task.request;
    if constexpr (std::same_as<R, op::Quantiles>) {
      if (request.starts) return false;
    }
    return !request.has_indices() && (request.query.interpolates() || !is_float(task.type));
  }
  if constexpr (std::same_as<R, op::Mode>) return !task.request.is_sorted;
  if constexpr (std::same_as<R, op::GroupByLabel>) return bool(task.request.elements);
  return OneOf<R, op::Spread, op::DropElements>;
}

// Sets the rows of `x` and of its co-operands; false if their strides do not collapse far enough.
template <class R> bool lay_out(Task<R> &task, const Dimensions &dimensions) {
  std::vector<JointDimension> kept(dimensions.kept.begin(), dimensions.kept.end());
  std::vector<JointDimension> reduced(dimensions.reduced.begin(), dimensions.reduced.end());
  std::vector<Rows *> wanted{&task.rows};
  for_each_field(task.request, [&]<class F>(F &operand) {
    if constexpr (kIsCoOperand<F>) {
      auto next_kept = kept.begin(), next_reduced = reduced.begin();
      for (size_t axis = 0; operand && axis < kept.size() + reduced.size(); ++axis) {
        JointDimension &joint = dimensions.reduces[axis] ? *next_reduced++ : *next_kept++;
        joint.co_strides[wanted.size() - 1] = operand.strides->at(axis);
      }
      wanted.push_back(&operand.rows);
    }
  });
  const auto rows =
      make_rows(kept, reduced, dimensions.out_step, takes_any_order(task), wanted.size());
  for (size_t i = 0; i < rows.size(); ++i) *wanted[i] = rows[i];
  return !rows.empty();
}

inline bool lay_out(Task<op::Roll> &task, const Dimensions &dimensions) {
  if (!lay_out<op::Roll>(task, dimensions)) return false;
  const Rows &rows = task.rows;
  task.request.axis = task.request.axis.laid_on(rows.length, rows.stride.step, rows.out_step);
  return true;
}

// The axes of its window are never joined.
inline bool lay_out(Task<op::Filter> &task, const Dimensions &dimensions) {
  const auto images = make_rows({dimensions.kept.begin(), dimensions.kept.end()}, {}, 1, false);
  if (images.empty()) return false;
  task.rows = images[0];
  const std::array own = {&task.request.window.z, &task.request.window.y, &task.request.window.x};
  const size_t skipped = own.size() - dimensions.reduced.size();
  for (size_t axis = 0, next = 0; next < dimensions.reduced.size(); ++axis) {
    if (!dimensions.reduces[axis]) continue;
    const Dimension along = dimensions.reduced[next];
    WindowAxis &window = *own.at(skipped + next++);
    window = window.laid_on(along.size, along.in, dimensions.out_strides.at(axis));
  }
  return true;
}

// Here each element is a row.
template <OneOf<op::Copy, op::Fill> R> bool lay_out(Task<R> &task, const Dimensions &dimensions) {
  const std::vector<Dimension> joined = collapse(dimensions.kept, true);
  if (joined.size() > R::kMaxDimensions)
    throw std::invalid_argument("at most 32 dimensions may have strides of their own");
  task.request.dimensions = std::make_shared<std::vector<Dimension>>(joined);
  for (const Dimension &d : joined) task.rows.count *= d.size;
  return true;
}

} // namespace sel::bindings
