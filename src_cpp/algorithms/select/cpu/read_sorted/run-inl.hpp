// The strategy is described in plan.hpp.
#include "algorithms/select/cpu/read_sorted/plan.hpp"
#include "algorithms/select/cpu/read_sorted/reader-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K>
void run_strategy(const host_read_sorted::Strategy &plan, const Job<op::SelectSorted> &job) {
  const Input<K> input = input_of<K>(job);
  const i64 rows = job.rows.count, step = ceil_div(rows, pieces_for(plan.threads));
  with_epilogue<K>(job, [&](const auto &epilogue) {
    share(plan.threads, ceil_div(rows, step), [&](int, i64 piece) {
      SortedReader reader(epilogue, job.rows.out_step);
      for (i64 row = piece * step; row < least((piece + 1) * step, rows); ++row) {
        const Origin at = job.rows.origin(row);
        reader.write(input.row(at), at.out);
      }
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
