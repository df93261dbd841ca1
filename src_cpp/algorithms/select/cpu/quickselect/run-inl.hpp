// The strategy is described in plan.hpp.
#include "algorithms/select/cpu/quickselect/plan.hpp"
#include "algorithms/select/cpu/quickselect/select_row-inl.hpp"
#include "algorithms/select/cpu/shortcuts-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K>
void run_strategy(const host_quickselect::Strategy &plan, const Job<op::Select> &job) {
  with_epilogue<K>(job, [&](const auto &epilogue) {
    for_each_row<K>(plan, job, [&](const RowTask<K> &task) {
      if (plan.sorts) {
        select_by_sorting(plan.sorter, task, epilogue, job.rows.out_step);
      } else if (!select_by_shortcut(task, epilogue, job.rows.out_step, sizeof(K) == 1 ? 1 : 2)) {
        select_row(task, epilogue, job.rows.out_step);
      }
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
