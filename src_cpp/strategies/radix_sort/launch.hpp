#pragma once

#include "strategies/radix_sort/count.hpp"
#include "strategies/radix_sort/scatter.hpp"

namespace sel::radix_sort {

template <class K, class B> void launch_counts(B &backend, const RadixPass<K> &pass) {
  const Space &space = pass.space;
  const i64 chunks = pass.chunks.value();
  const i64 groups = pass.input.rows.count * chunks, lines = pass.input.rows.count * kSortBins;
  if (pass.offsets == Offsets::looked_back) {
    backend.zero(space.tickets, pass.number == 0 ? space.zeroed_bytes : space.pass_bytes);
    if (pass.number == 0) backend.groups(CountTotals<K>{pass}, groups, kGroup);
  } else if (pass.offsets == Offsets::counted) {
    backend.groups(CountDigits<K>{pass}, groups, kGroup);
    if (chunks == 1) return;
    const bool whole_group = chunks > kGroup;
    backend.groups(ScanCounts{space.counts, space.totals, chunks, whole_group},
                   whole_group ? lines : lines / kSubGroups, kGroup);
  }
}

// `length` is RadixPass's, for a sort of values.
template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Sort> &job,
            const u32 *length = nullptr) {
  const Space space = plan.space(job, job.blocks);
  const Output<K> output = output_of<K>(job);
  const bool indices = job.request.has_indices();
  RadixPass<K> pass{.input = input_of<K>(job),
                    .space = space,
                    .offsets = plan.offsets,
                    .chunk_tiles = plan.chunk_tiles,
                    .rows = Divisor(job.rows.count),
                    .chunks = Divisor(plan.chunks),
                    .tiles = Divisor(ceil_div(job.rows.length, RadixPass<K>::kTile)),
                    .encoded = indices,
                    .length = length};
  const i64 tiles = job.rows.count * pass.tiles.value();
  const u32 *positions = nullptr;
  for (int p = 0; p < int(sizeof(K)); ++p) {
    const bool last = p + 1 == sizeof(K);
    pass.number = p;
    launch_counts(backend, pass);
    // The passes are even in number, or one, so the last does not read the result's memory.
    K *keys = last || (p % 2 && !indices) ? output.values : static_cast<K *>(space.keys[p % 2]);
    if (indices) {
      backend.groups(Scatter<K, true>{pass, positions, keys, space.positions[p % 2], output.indices,
                                      last && !plan.spreads},
                     tiles, kGroup);
    } else {
      backend.groups(Scatter<K, false>{pass, nullptr, keys, nullptr, {}, last}, tiles, kGroup);
    }
    pass.dense = keys;
    positions = space.positions[p % 2];
  }
  if (plan.spreads)
    backend.items(Spread{positions, job.rows, Slots(job.rows, job.rows.length), output.indices},
                  job.rows.count * job.rows.length);
}

} // namespace sel::radix_sort
