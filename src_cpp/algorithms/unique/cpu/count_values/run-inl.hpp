// The strategy is described in plan.hpp.
#include "algorithms/unique/cpu/count_values/plan.hpp"
#include "primitives/cpu/blocks-inl.hpp"
#include "primitives/cpu/counting-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// With a pitch of zero, all copies are the same table.
template <class K>
void tally_part(const Row<K> &row, i64 begin, i64 end, const count_values::ValueBins<K> bins,
                u32 *table, i64 pitch) {
  static_assert(host_count_values::Strategy::kCopies == kTallyWays);
  for_each_block(row, begin, end, [=](const K *keys, i64, int count) {
    tally_bins({table, table + pitch, table + 2 * pitch, table + 3 * pitch}, count,
               [=](int i) { return bins.of(keys[i]); });
    return true;
  });
}

template <class K>
void run_strategy(const host_count_values::Strategy &plan, const Job<op::CountValues> &job) {
  const Row<K> row = input_of<K>(job).row(0);
  const i64 bin_count = job.request.bins, part_length = ceil_div(row.length, plan.parts);
  const count_values::ValueBins<K> bins(row.codec, static_cast<const K *>(job.request.least.data),
                                        bin_count);
  u32 *tables = static_cast<u32 *>(job.workspace);
  share(plan.threads, plan.parts, [&](int, i64 part) {
    u32 *own = tables + part * plan.copies * plan.pitch;
    std::fill_n(own, plan.copies * plan.pitch, 0);
    tally_part(row, part * part_length, least((part + 1) * part_length, row.length), bins, own,
               plan.copies > 1 ? plan.pitch : 0);
  });

  i64 *counts = job.request.counts.data;
  std::copy_n(tables, bin_count, counts);
  for (i64 t = 1; t < plan.parts * plan.copies; ++t) {
    const u32 *table = tables + t * plan.pitch;
    for (i64 b = 0; b < bin_count; ++b) counts[b] += table[b];
  }

  K *values = static_cast<K *>(job.request.values.data);
  i64 listed = 0;
  for (i64 b = 0; b < bin_count; ++b) {
    const i64 tally = counts[listed] = counts[b];
    values[listed] = row.codec.decode_integer(bins.key(b));
    listed += tally != 0;
  }
  *job.request.total.data = listed;
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
