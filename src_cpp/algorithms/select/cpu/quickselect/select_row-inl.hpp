// The two ways to select in a copy of one row, which is made in the task's scratch.
#if defined(SEL_QUICKSELECT_SELECT_ROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_QUICKSELECT_SELECT_ROW_INL
#undef SEL_QUICKSELECT_SELECT_ROW_INL
#else
#define SEL_QUICKSELECT_SELECT_ROW_INL
#endif

#include "algorithms/select/cpu/read_sorted/reader-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/sort_row-inl.hpp"
#include "primitives/cpu/selector-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// For up to kHostTargets targets.
template <class K, class Real>
void select_row(const RowTask<K> &task, const Epilogue<K, Real> &epilogue, i64 out_step) {
  const Row<K> &row = task.row;
  K *keys = static_cast<K *>(task.scratch);
  read_row(row, keys);
  const bool counts = counts_valid(epilogue.query, row.codec);
  const i64 valid = counts ? count_valid(keys, row.length) : row.length;
  Selector<K> selector(keys, row.length);
  const auto settle = [&](int, i64 rank, bool with_tie) { return selector.settle(rank, with_tie); };
  epilogue.write(SettledRow(task, valid, settle), row, task.out, out_step);
}

// The sort's own scratch comes after the copy.
template <class K, class Real>
void select_by_sorting(const host_adaptive_sort::SortSizes &sizes, const RowTask<K> &task,
                       const Epilogue<K, Real> &epilogue, i64 out_step) {
  Arena arena(task.scratch);
  K *values = arena.take<K>(task.row.length);
  sorting::sort_row(sizes, RowTask<K>{task.row, {values, {}}, 0, arena.take(0), task.threads});
  const Row<K> sorted{values, task.row.length, {}, task.row.codec};
  SortedReader(epilogue, out_step).write(sorted, task.out);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
