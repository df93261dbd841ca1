// The strategy is described in plan.hpp.
#include "algorithms/select/cpu/quickselect/plan.hpp"
#include "algorithms/select/cpu/read_sorted/reader-inl.hpp"
#include "algorithms/select/cpu/shortcuts-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/sort_row-inl.hpp"
#include "primitives/cpu/selector-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K, class Real>
void select_by_sorting(const host_quickselect::Strategy &plan, const RowTask<K> &task,
                       const Epilogue<K, Real> &epilogue, i64 out_step) {
  K *values = static_cast<K *>(task.scratch);
  void *scratch = static_cast<char *>(task.scratch) + plan.row_bytes;
  sorting::sort_row(plan.sorter, RowTask<K>{task.row, {values, {}}, 0, scratch, 1});
  const Row<K> sorted{values, task.row.length, {}, task.row.codec};
  SortedReader(epilogue, out_step).write(sorted, task.out);
}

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

template <class K>
void run_strategy(const host_quickselect::Strategy &plan, const Job<op::Select> &job) {
  with_epilogue<K>(job, [&](const auto &epilogue) {
    for_each_row<K>(plan, job, [&](const RowTask<K> &task) {
      if (plan.sorts) {
        select_by_sorting(plan, task, epilogue, job.rows.out_step);
      } else if (!select_by_shortcut(task, epilogue, job.rows.out_step, sizeof(K) == 1 ? 1 : 2)) {
        select_row(task, epilogue, job.rows.out_step);
      }
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
