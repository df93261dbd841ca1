// Hands rows to the strategies that take one at a time. Strided rows are gathered a few neighbours
// at a time, so that each cache line is fetched once, and results are scattered the same way.
#if defined(SEL_PRIMITIVES_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_ROWS_INL
#undef SEL_PRIMITIVES_ROWS_INL
#else
#define SEL_PRIMITIVES_ROWS_INL
#endif

#include "primitives/cpu/grid-inl.hpp"
#include "primitives/cpu/schedule.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> struct RowTask {
  Row<K> row;
  Output<K> output; // for an ordering, this row's results, contiguous
  i64 out;          // for a selection, the offset of its first result
  void *scratch;
  int threads;    // that share this row
  i64 number = 0; // of the row
};

template <class K, class R, class Work>
void for_each_row(const RowSchedule &plan, const Job<R> &job, Work work) {
  const Input<K> input = input_of<K>(job);
  const Output<K> results = output_of<K>(job);
  const Rows &rows = job.rows;
  const bool staged = plan.stages_results(job), wide = results.indices.wide;
  const i64 panel = greatest<i64>(plan.panel, 1), per_row = kept(job);
  const i64 space_bytes = plan.space(job, nullptr).bytes;

  share(plan.split ? 1 : plan.threads, ceil_div(rows.count, panel), [&](int worker, i64 task) {
    const RowSpace space =
        plan.space(job, static_cast<char *>(job.workspace) + worker * space_bytes);
    const i64 first = task * panel;
    const int count = int(least(panel, rows.count - first));
    K *gathered = static_cast<K *>(space.panel);
    K *values = staged ? static_cast<K *>(space.values) : results.values;
    char *indices = static_cast<char *>(staged ? space.indices : results.indices.data);
    if (plan.panel) gather_rows(input, first, count, gathered, {1, rows.length});

    for (int r = 0; r < count; ++r) {
      const Origin at = rows.origin(first + r);
      const i64 out = staged ? r * per_row : at.out;
      const Row<K> row = plan.panel
                             ? Row<K>{gathered + r * rows.length, rows.length, {}, input.codec}
                             : input.row(at);
      const Output<K> output{results.values ? values + out : nullptr,
                             {results.indices ? indices + out * (wide ? 8 : 4) : nullptr, wide}};
      work(
          RowTask<K>{row, output, at.out, space.scratch, plan.split ? plan.threads : 1, first + r});
    }

    if (!staged) return;
    const auto scatter = [&]<class T>(const void *from, T *to) {
      scatter_rows(rows, first, count, static_cast<const T *>(from), {1, per_row}, per_row, to);
    };
    if (results.values) scatter(values, results.values);
    if (results.indices) with_index_array(results.indices, [&](auto *to) { scatter(indices, to); });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
