#include "core/layout.hpp"

#include <algorithm>
#include <cstdlib>

namespace sel {

std::vector<Dimension> collapse(std::vector<Dimension> dimensions, bool any_order) {
  std::erase_if(dimensions, [](const Dimension &d) { return d.size == 1; });
  std::reverse(dimensions.begin(), dimensions.end());
  if (any_order) {
    std::stable_sort(dimensions.begin(), dimensions.end(),
                     [](const auto &a, const auto &b) { return std::abs(a.in) < std::abs(b.in); });
  }
  std::vector<Dimension> joined;
  for (const Dimension &d : dimensions) {
    Dimension *inner = joined.empty() ? nullptr : &joined.back();
    if (inner && d.in == inner->in * inner->size && d.out == inner->out * inner->size) {
      inner->size *= d.size;
    } else {
      joined.push_back(d);
    }
  }
  if (joined.empty()) joined.push_back({1, 1, 1});
  return joined;
}

std::optional<Rows> make_rows(const std::vector<Dimension> &batch,
                              const std::vector<Dimension> &reduced, i64 out_step, bool any_order) {
  const auto across = collapse(batch, true);
  const auto along = collapse(reduced, any_order);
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

Rows Rows::results(i64 kept) const {
  Rows rows = *this;
  rows.length = kept;
  rows.stride = Stride{};
  rows.stride.step = out_step;
  for (Dimension &d : rows.batch) d.in = d.out;
  return rows;
}

} // namespace sel
