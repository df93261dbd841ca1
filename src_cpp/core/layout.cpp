#include "core/layout.hpp"

#include <algorithm>
#include <cstdlib>

namespace sel {
namespace {

bool continues(const Dimension &inner, const Dimension &outer) {
  return outer.in == inner.in * inner.size && outer.out == inner.out * inner.size;
}

bool continues(const JointDimension &inner, const JointDimension &outer) {
  for (int b = 0; b < kMaxCoOperands; ++b) {
    if (outer.co_strides[b] != inner.co_strides[b] * inner.size) return false;
  }
  return continues(Dimension(inner), Dimension(outer));
}

template <class D> std::vector<D> collapsed(std::vector<D> dimensions, bool any_order) {
  std::erase_if(dimensions, [](const D &d) { return d.size == 1; });
  std::reverse(dimensions.begin(), dimensions.end());
  if (any_order) {
    std::stable_sort(dimensions.begin(), dimensions.end(),
                     [](const D &a, const D &b) { return std::abs(a.in) < std::abs(b.in); });
  }
  std::vector<D> joined;
  for (const D &d : dimensions) {
    if (!joined.empty() && continues(joined.back(), d)) {
      joined.back().size *= d.size;
    } else {
      joined.push_back(d);
    }
  }
  if (joined.empty()) joined.push_back(D{Dimension{1, 1, 1}});
  return joined;
}

// From collapsed dimensions.
std::optional<Rows> rows_of(const std::vector<Dimension> &across,
                            const std::vector<Dimension> &along, i64 out_step) {
  if (across.size() > kMaxBatchDimensions || along.size() > 3) return std::nullopt;

  Rows rows;
  rows.out_step = out_step;
  rows.assign(across);
  for (const Dimension &d : across) rows.count *= d.size;

  rows.stride.step = along[0].in;
  rows.stride.wraps = along.size() > 1;
  rows.length = along[0].size;
  for (size_t d = 1; d < along.size(); ++d) {
    rows.stride.wrap[d - 1] = {~u64(0) / u64(rows.length) + 1,
                               along[d].in - along[d - 1].in * along[d - 1].size};
    rows.length *= along[d].size;
  }
  if (rows.stride.wraps && rows.length >> 32) return std::nullopt;
  return rows;
}

// Array 0 is the input.
std::vector<Dimension> of_array(const std::vector<JointDimension> &joint, int array) {
  std::vector<Dimension> own;
  for (const JointDimension &d : joint)
    own.push_back({d.size, array == 0 ? d.in : d.co_strides[array - 1], d.out});
  return own;
}

} // namespace

std::vector<Dimension> collapse(std::vector<Dimension> dimensions, bool any_order) {
  return collapsed(std::move(dimensions), any_order);
}

std::vector<Rows> make_rows(const std::vector<JointDimension> &batch,
                            const std::vector<JointDimension> &reduced, i64 out_step,
                            bool any_order, int arrays) {
  const auto across = collapsed(batch, true), along = collapsed(reduced, any_order);
  std::vector<Rows> all;
  for (int array = 0; array < arrays; ++array) {
    const auto rows = rows_of(of_array(across, array), of_array(along, array), out_step);
    if (!rows) return {};
    all.push_back(*rows);
  }
  return all;
}

Rows Rows::results(i64 kept) const {
  Rows rows = *this;
  rows.length = kept;
  rows.stride = Stride{};
  rows.stride.step = out_step;
  for (Dimension &d : rows.batch) d.in = d.out;
  return rows;
}

} // namespace sel
