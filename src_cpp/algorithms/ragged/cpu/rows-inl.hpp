// One row that is too long for the lanes, by the strategy that a plain row of its length gets.
#if defined(SEL_RAGGED_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RAGGED_ROWS_INL
#undef SEL_RAGGED_ROWS_INL
#else
#define SEL_RAGGED_ROWS_INL
#endif

#include "algorithms/ragged/cpu/lanes-inl.hpp"
#include "algorithms/select/cpu/bracket/bracket_row-inl.hpp"
#include "algorithms/select/cpu/quickselect/select_row-inl.hpp"
#include "algorithms/statistics/quantiles.hpp"
#include "algorithms/top_k/cpu/stream_row-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::ragged_rows {

template <class K> struct LongRow : RowTask<K> {
  i64 start;
  i64 scratch_bytes;
};

template <class K> Output<K> results_from(Output<K> output, i64 first) {
  char *const indices = static_cast<char *>(output.indices.data);
  return {
      output.values ? output.values + first : nullptr,
      {indices ? indices + first * (output.indices.wide ? 8 : 4) : nullptr, output.indices.wide}};
}

// Makes the first `count` indices count in the whole array.
template <class K> void shift_indices(const LongRow<K> &task, i64 count, const RaggedRows<K> &all) {
  with_index_array(task.output.indices, [&]<class I>(I *indices) HWY_ATTR {
    share_row(task.threads, task.threads, count, [&](i64, i64 begin, i64 end) HWY_ATTR {
      const I start = I(task.start);
      for (i64 i = begin; i < end; ++i) indices[i] += start;
      for (i64 i = begin; all.order && i < end; ++i) indices[i] = I(index_at(all, indices[i]));
    });
  });
}

template <class K>
void sort_long(const host_ragged::Strategy &plan, const Job<op::RaggedSort> &job, LongRow<K> task) {
  task.output = results_from(output_of<K>(job), task.start);
  sorting::sort_row(plan.sort_sizes(job, task.row.length, task.threads), task);
  if (task.output.indices) shift_indices(task, task.row.length, RaggedRows<K>(job));
}

template <class K>
void top_k_long(const host_ragged::Strategy &plan, const Job<op::RaggedSort> &job,
                LongRow<K> task) {
  const i64 k = job.request.k, kept = least(k, task.row.length);
  task.output = results_from(output_of<K>(job), task.number * k);
  host_top_k::Strategy streaming = *plan.top_k;
  streaming.room = host_top_k::room_for(kept);
  stream_row<K>(streaming, kept, false, sizeof(K) <= 4 && task.row.length >> 32 == 0, task);
  shift_indices(task, kept, RaggedRows<K>(job));
  for (i64 i = kept; i < k; ++i) task.output.values[i] = 0, task.output.indices.set(i, -1);
}

template <class K> bool has_valid(const Row<K> &row) {
  for (i64 i = 0; row.codec.can_be_missing() && i < row.length; ++i) {
    if (row.key(i) != kMaxKey<K>) return true;
  }
  return !row.codec.can_be_missing();
}

template <class K, class Real>
void select_long(const host_ragged::Strategy &plan, const Job<op::Quantiles> &job,
                 const statistics::QuantileEpilogue<K, Real> &quantiles, LongRow<K> task) {
  const Query &query = quantiles.query;
  const i64 length = task.row.length, step = quantiles.target_step;
  task.out = task.number * job.request.group_step;
  if (!has_valid(task.row)) {
    for (int target = 0; target < query.count; ++target) quantiles.write_empty(task.out, target);
    return;
  }
  if (quantiles.empty) quantiles.empty[task.out] = false;
  const Epilogue<K, Real> epilogue{quantiles.blender, query, {}};
  if (plan.sorts_for(query))
    return select_by_sorting<K>(plan.sort_sizes(job, length, task.threads), task, epilogue, step);
  if (length < greatest<i64>(plan.tuning[host_bracket_length], kSubGroup))
    return select_row<K>(task, epilogue, step);
  Sampling sampling = plan.sampling_for(length);
  sampling.capacity = least(sampling.capacity, task.scratch_bytes / i64(sizeof(K)) / query.count);
  bracket_row<K>(task, sampling, epilogue, step);
}

} // namespace sel::HWY_NAMESPACE::ragged_rows
HWY_AFTER_NAMESPACE();

#endif
