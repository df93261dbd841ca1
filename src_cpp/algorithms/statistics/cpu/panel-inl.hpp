// Columns are copied a few neighbours at a time, so that each cache line is fetched only once. The
// copies are contiguous slices, in a thread's cache.
#if defined(SEL_STATISTICS_PANEL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_STATISTICS_PANEL_INL
#undef SEL_STATISTICS_PANEL_INL
#else
#define SEL_STATISTICS_PANEL_INL
#endif

#include "algorithms/statistics/cpu/plan.hpp"
#include "primitives/cpu/grid-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> class GatheredPanel {
public:
  Slices<K> slices; // those of the copies

  // Of `count` rows from `first` on. It copies only the arrays whose rows are not contiguous.
  GatheredPanel(const Slices<K> &all, i64 first, int count,
                const host_statistics::PanelSpace &space)
      : slices(all), all_(all), first_(first), count_(count) {
    gather(all.input.data, slices.input.rows, space.elements, slices.input.data);
    if (all.where.data) gather(all.where.data, slices.where.rows, space.flags, slices.where.data);
    if (!all.weights.data) return;
    with_width(all.weights.data, size_of(all.weights.type), [&](const auto *data) HWY_ATTR {
      gather(data, slices.weights.rows, space.weights, data);
      slices.weights.data = data;
    });
  }

  Slice slice(int row, i64 group) const {
    Slice slice = all_.slice(first_ + row, group);
    const i64 start = row * host_statistics::panel_pitch(slices.input.rows.length);
    if (slices.input.data != all_.input.data) slice.in = start;
    if (slices.where.data != all_.where.data) slice.where = start;
    if (slices.weights.data != all_.weights.data) slice.weights = start;
    return slice;
  }

private:
  template <class T>
  HWY_NOINLINE void gather(const T *from, Rows &rows, void *space, const T *&data) const {
    if (rows.stride.is_unit()) return;
    T *to = static_cast<T *>(space);
    gather_rows(Input<T>{from, rows, {}}, first_, count_, to,
                {1, host_statistics::panel_pitch(rows.length)});
    rows.stride = {};
    data = to;
  }

  const Slices<K> &all_;
  const i64 first_;
  const int count_;
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
