// The strategy is described in plan.hpp.
#include "algorithms/unique/cpu/run_lengths/plan.hpp"
#include "algorithms/unique/runs.hpp"
#include "primitives/cpu/codec-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <bit>
#include <hwy/highway.h>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

constexpr int kRunMaskBits = 64;

// Bit j says whether element first + j starts a run, as far as the row goes.
template <class K, class Reader>
HWY_INLINE u64 run_starts(const run_lengths::RunsOfRow<Reader> &row, i64 first) {
  const int count = int(least<i64>(kRunMaskBits, row.length - first));
  u64 starts = 0;
  if constexpr (std::same_as<Reader, KeyReader<K>>) {
    if (first > 0 && count == kRunMaskBits) {
      const Tag<K> d;
      const K *data = row.sorted.data + first;
      const bool parts_nans = row.sorted.codec.has_nans && !row.joins_nans;
      for (int j = 0; j < kRunMaskBits; j += hn::Lanes(d)) {
        hn::Vec<Tag<K>> keys[2] = {hn::LoadU(d, data + j - 1), hn::LoadU(d, data + j)};
        encode_vectors<K, 2>(row.sorted.codec, keys);
        auto differs = hn::Lt(keys[0], keys[1]);
        if (parts_nans) differs = hn::Or(differs, hn::Eq(keys[0], hn::Set(d, kMaxKey<K>)));
        starts |= hn::BitsFromMask(d, differs) << j;
      }
      return starts;
    }
  }
  for (int j = 0; j < count; ++j) starts |= u64(row.starts_run(never_gathered(first + j))) << j;
  return starts;
}

template <class K>
void run_strategy(const host_run_lengths::Strategy &plan, const Job<op::CountRuns> &job) {
  const i64 chunks = job.request.chunks;
  i64 *offsets = job.request.offsets.data;
  run_lengths::with_row<K>(job, [&](const auto &row, auto) {
    share(plan.threads, chunks, [&](int, i64 chunk) {
      const i64 end = least((chunk + 1) * row.chunk, row.length);
      i64 count = 0;
      for (i64 first = chunk * row.chunk; first < end; first += kRunMaskBits)
        count += std::popcount(run_starts<K>(row, first));
      offsets[chunk + 1] = count;
    });
  });
  offsets[0] = 0;
  std::partial_sum(offsets, offsets + chunks + 1, offsets);
  *job.request.total.data = offsets[chunks];
}

// `count` runs start before `begin`. The copies of the row and the results alias nothing.
template <class K, class Reader, class T>
void write_runs(const run_lengths::RunsOfRow<Reader> row, const run_lengths::RunResults<T> results,
                i64 begin, i64 end, i64 count) {
  i64 last_start = results.counts && begin > 0 ? row.start_of(begin - 1) : 0;
  for (i64 first = begin; first < end; first += kRunMaskBits) {
    u64 starts = run_starts<K>(row, first);
    if (results.inverse) {
      for (i64 j = 0, run = count - 1; j < least<i64>(kRunMaskBits, end - first); ++j)
        results.inverse[results.order[first + j]] = run += starts >> j & 1;
    }
    for (; starts; starts &= starts - 1) {
      const i64 start = first + std::countr_zero(starts);
      results.start_run(count++, start, results.elements[start], last_start);
      last_start = start;
    }
  }
  if (results.counts && end == row.length) results.counts[count - 1] = end - last_start;
}

template <class K>
void run_strategy(const host_run_lengths::Strategy &plan, const Job<op::WriteRuns> &job) {
  const i64 *offsets = job.request.offsets.data;
  run_lengths::with_row<K>(job, [&]<class T>(const auto &row, T) {
    const run_lengths::RunResults<T> results = run_lengths::results_of<T>(job);
    share(plan.threads, ceil_div(row.length, row.chunk), [&](int, i64 chunk) {
      const i64 begin = chunk * row.chunk, end = least(begin + row.chunk, row.length);
      if (offsets[chunk] != offsets[chunk + 1] || end == row.length || results.inverse)
        write_runs<K>(row, results, begin, end, offsets[chunk]);
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
