#pragma once

#include "kernels/walk.hpp"
#include "strategies/unite/kernels.hpp"
#include "strategies/unite/plan.hpp"

namespace sel::unite {

template <class K, class R> Merge<K> merge_of(const Strategy &plan, const Job<R> &job) {
  return {.first = static_cast<const K *>(job.operands.x),
          .second = static_cast<const K *>(job.operands.other),
          .first_length = job.rows.length,
          .second_length = job.request.other_length,
          .codec = input_of<K>(job).codec,
          .joins_nans = job.request.joins_nans,
          .tile = plan.tile};
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::CountUnion> &job) {
  if constexpr (sizeof(K) > 1) {
    const auto &[x, other, splits, offsets, total] = job.operands;
    const Merge<K> merge = merge_of<K>(plan, job);
    const i64 tiles = job.request.chunks;
    backend.items(SplitTiles<K>{merge, splits}, tiles + 1);
    backend.groups(CountStarts<K>{merge, splits, offsets}, tiles, kGroup);
    backend.groups(SumCounts{offsets, tiles, total}, 1, kGroup);
  }
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::WriteUnion> &job) {
  if constexpr (sizeof(K) > 1) {
    const auto &[x, other, splits, offsets, values] = job.operands;
    const WriteStarts<K> kernel{merge_of<K>(plan, job), splits, offsets, static_cast<K *>(values)};
    backend.groups(kernel, job.request.chunks, kGroup);
  }
}

} // namespace sel::unite
