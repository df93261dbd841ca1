#pragma once

#include "algorithms/ragged/gpu/check_offsets.hpp"
#include "algorithms/ragged/gpu/merges.hpp"
#include "algorithms/ragged/gpu/read_sorted.hpp"
#include "algorithms/ragged/gpu/tiles.hpp"

namespace sel::ragged {

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::CheckOffsets> &job) {
  i64 *const starts = job.request.starts.data;
  backend.groups(CopyOffsets<K>{GivenOffsets<K>(job), starts},
                 ceil_div(job.rows.length, kOffsetTile), kGroup);
  backend.groups(ClearBadStarts{starts, job.rows.length}, 1, kGroup);
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::Quantiles> &job) {
  const RaggedRows<K> rows(job);
  statistics::with_statistic<K>(
      job, [&]<class Real>(const statistics::QuantileEpilogue<K, Real> &epilogue) {
        using Kernel = ReadSortedRows<K, Real>;
        const int batches = int(ceil_div(epilogue.query.count, Kernel::kTargets));
        backend.items(Kernel{rows, epilogue, job.request.group_step, Divisor(rows.count), batches},
                      rows.count * batches);
      });
}

template <class K, class E, class B>
void launch_with(B &backend, const Strategy &plan, const Job<op::RaggedSort> &job) {
  const Space space = plan.space(job, job.blocks);
  const RaggedRows<K> rows(job);
  const Output<K> output = output_of<K>(job);
  const auto buffer = [&](int number) {
    using Entries = typename SortedRuns<K, E>::Entries;
    void *main = number == 1 && !kIndexed<E> ? output.values : space.entries[number];
    return Entries{static_cast<decltype(Entries::main)>(main), space.positions[number]};
  };
  const u32 k = u32(job.request.k);
  const OrderResults<K, E> results{
      output, k, {buffer(0), buffer(1), u32(plan.pitch), k != 0 ? k : kMaxKey<u32>}};
  launch_on_chip<E>(backend, rows, results, plan.sizes, space.list);

  const u32 groups = u32(plan.merge_groups);
  for (int merge = 0; merge < plan.merges; ++merge)
    backend.groups(MergeRuns<K, E>{rows, results, space.list, merge, groups}, groups, kGroup);
  if constexpr (!kIndexed<E> && sizeof(K) > 1) {
    if (rows.codec.floating && rows.length > plan.sizes.short_length)
      backend.groups(RestoreTiles<K>{rows, output.values, space.list, groups}, groups, kGroup);
  }
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::RaggedSort> &job) {
  if (job.request.has_indices()) return launch_with<K, Indexed<K>>(backend, plan, job);
  launch_with<K, Bare<K>>(backend, plan, job);
}

} // namespace sel::ragged
