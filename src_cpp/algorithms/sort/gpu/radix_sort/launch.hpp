#pragma once

#include "algorithms/sort/gpu/radix_sort/count.hpp"
#include "algorithms/sort/gpu/radix_sort/scatter.hpp"
#include "core/slot.hpp"

namespace sel::radix_sort {

// The last step of an argsort of columns. Scattered among them, each index would be a transaction.
struct SpreadIndices {
  const u32 *positions; // dense rows
  Rows rows;
  Slots slots;
  Indices indices;

  SEL_FN void operator()(i64 item) const {
    const Slot slot = slots[item];
    indices.set(rows.origin(slot.row).out + slot.index * rows.out_step,
                positions[slot.row * rows.length + slot.index]);
  }
};

template <class K, class B> void launch_counts(B &backend, const RadixPass<K> &pass) {
  const Space &space = pass.space;
  const i64 chunks = pass.chunks.value(), lines = pass.input.rows.count * kSortBins;
  backend.groups(CountDigits<K>{pass}, pass.input.rows.count * chunks, kGroup);
  if (chunks == 1) return;
  const bool whole_group = chunks > kGroup;
  backend.groups(
      ScanCounts{space.counts, space.totals, chunks, whole_group, pass.digits, pass.later},
      whole_group ? lines : lines / kSubGroups, kGroup);
}

// The passes from `first` up to `end`. Only the last of a key's passes writes the results.
template <class K, class B>
void launch_passes(B &backend, const Strategy &plan, const Job<op::Sort> &job, RadixPass<K> pass,
                   int first, int end) {
  const Space space = pass.space;
  const Output<K> output = output_of<K>(job);
  const bool indices = job.request.has_indices();
  const i64 tiles = job.rows.count * pass.tiles.value();
  const i64 groups = pass.has_few_groups() ? least(tiles, plan.busy_groups) : tiles;
  for (int p = first; p < end; ++p) {
    const bool last = p + 1 == sizeof(K);
    pass.number = pass.turn = p, pass.later = end - 1 - p;
    if (plan.offsets == Offsets::counted) launch_counts(backend, pass);
    // The passes are even in number, or one, so the last does not read the result's memory.
    K *keys = last || (p % 2 && !indices) ? output.values : static_cast<K *>(space.keys[p % 2]);
    if (indices) {
      backend.groups(Scatter<K, true>{pass, space.positions[1 - p % 2], keys,
                                      space.positions[p % 2], output.indices,
                                      last && !plan.spreads},
                     groups, kGroup);
    } else {
      backend.groups(Scatter<K, false>{pass, nullptr, keys, nullptr, {}, last}, groups, kGroup);
    }
    pass.dense = keys;
  }
}

template <class K>
RadixPass<K> first_pass(const Strategy &plan, const Job<op::Sort> &job, const Space &space) {
  return {.input = input_of<K>(job),
          .space = space,
          .offsets = plan.offsets,
          .chunk_tiles = plan.chunk_tiles,
          .rows = Divisor(job.rows.count),
          .chunks = Divisor(plan.chunks),
          .tiles = Divisor(ceil_div(job.rows.length, RadixPass<K>::kTile)),
          .encoded = job.request.has_indices()};
}

// `length` is RadixPass's, for a sort of values.
template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Sort> &job,
            const u32 *length = nullptr) {
  if (job.request.values && job.request.indices) {
    for (const Job<op::Sort> &half : op::Sort::one_result_each(job)) launch<K>(backend, plan, half);
    return;
  }
  const Space space = plan.space(job, job.blocks);
  RadixPass<K> pass = first_pass<K>(plan, job, space);
  pass.length = length;
  if constexpr (sizeof(K) > 1) { // a sort of bytes never looks back
    if (plan.offsets == Offsets::looked_back) {
      backend.zero(space.tickets, space.zeroed_bytes);
      backend.groups(CountTotals<K>{pass}, job.rows.count * plan.chunks, kGroup);
    }
  }
  launch_passes(backend, plan, job, pass, 0, sizeof(K));
  if (plan.spreads && job.request.indices) {
    const u32 *positions = space.positions[(sizeof(K) - 1) % 2];
    backend.items(SpreadIndices{positions, job.rows, Slots(job.rows, job.rows.length),
                                output_of<K>(job).indices},
                  job.rows.count * job.rows.length);
  }
}

} // namespace sel::radix_sort
