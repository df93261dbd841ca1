// The kernels, and their launches.
#pragma once

#include "algorithms/unique/gpu/count_values/plan.hpp"
#include "primitives/gpu/histogram.hpp"
#include "primitives/gpu/portion.hpp"
#include "primitives/gpu/walk.hpp"

namespace sel::count_values {

// Neighbouring groups read the same part, so that most of them find it in the cache.
template <class K> struct TallySlice {
  Row<K> row;
  const K *least_value;
  u32 bin_count;
  Divisor slices;
  i64 part_length; // a whole number of tiles
  Counter *tallies;

  struct Local {
    u32 bins[sizeof(K) == 1 ? 256 : kSliceBins];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [part, slice] = slices.divide(g.index());
    const ValueBins<K> bins(row.codec, least_value, bin_count);
    const u32 first = u32(slice) * kSliceBins, count = least<u32>(bin_count - first, kSliceBins);
    clear_bins(g, local.bins, count);
    g.barrier();

    const i64 end = least(row.length, (part + 1) * part_length);
    for (i64 tile = part * part_length; tile < end; tile += kScanTile<K>) {
      const Portion<K> own(row, tile, g.id());
#pragma unroll
      for (int j = 0; j < kScanItems<K>; ++j) {
        const u32 b = bins.of(own.keys[j]) - first;
        if (j < own.count && b < count) g.local_add(&local.bins[b], 1);
      }
    }
    g.barrier();

    flush_bins(g, local.bins, count,
               [&](int bin, u32 tally) SEL_INLINED { add(g, tallies[first + bin], tally); });
  }
};

// Without `values` it counts an item's bins that are not empty. With them, it lists those.
template <class K> struct ListBins {
  Codec<K> codec;
  const K *least_value;
  i64 bin_count;
  Space space;
  K *values;
  i64 *counts;

  SEL_FN void operator()(i64 item) const {
    const ValueBins<K> bins(codec, least_value, bin_count);
    i64 listed = values ? space.offsets[item] : 0;
    for (i64 b = item * kListedBins; b < least((item + 1) * kListedBins, bin_count); ++b) {
      const i64 tally = space.tallies[b].value();
      if (values && tally != 0) {
        values[listed] = codec.decode_integer(bins.key(b));
        counts[listed] = tally;
      }
      listed += tally != 0;
    }
    if (!values) space.offsets[item] = listed;
  }
};

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::CountValues> &job) {
  const Space space = plan.space(job, job.workspace);
  const Row<K> row = input_of<K>(job).row(0);
  const K *least_value = static_cast<const K *>(job.request.least.data);
  const i64 bins = job.request.bins, lists = ceil_div(bins, kListedBins);
  const i64 part_length = round_up(ceil_div(row.length, plan.parts), kScanTile<K>);
  backend.zero(space.tallies, bins * sizeof(Counter));
  backend.groups(
      TallySlice<K>{row, least_value, u32(bins), Divisor(plan.slices), part_length, space.tallies},
      plan.parts * plan.slices, kGroup);

  ListBins<K> list{row.codec, least_value, bins, space, nullptr, job.request.counts.data};
  backend.items(list, lists);
  backend.groups(SumCounts{space.offsets, lists, job.request.total.data}, 1, kGroup);
  list.values = static_cast<K *>(job.request.values.data);
  backend.items(list, lists);
}

} // namespace sel::count_values
