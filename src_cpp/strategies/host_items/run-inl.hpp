// The strategy is described in plan.hpp.
#if defined(SEL_HOST_ITEMS_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_ITEMS_RUN_INL
#undef SEL_HOST_ITEMS_RUN_INL
#else
#define SEL_HOST_ITEMS_RUN_INL
#endif

#include "simd/blocks-inl.hpp"
#include "simd/threads.hpp"
#include "strategies/host_items/plan.hpp"
#include "strategies/items/launch.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K, class R> void run_strategy(const host_items::Strategy &plan, const Job<R> &job) {
  ItemThreads backend{plan.threads};
  items::launch<K>(backend, plan, job);
}

// Each pivot adds one to its own label, and two to those of the elements after it.
template <class K> void run_strategy(const host_items::Strategy &plan, const Job<op::Label> &job) {
  constexpr i64 kPiece = 16 * kHostBlock;
  const Input<K> input = input_of<K>(job);
  const i64 length = job.rows.length, pieces = ceil_div(length, kPiece);
  const i64 pivot_count = job.request.pivot_count;
  share(plan.threads, job.rows.count * pieces, [&](int, i64 task) {
    const Origin at = job.rows.origin(task / pieces);
    const Row<K> row = input.row(at);
    const i64 *pivots = job.operands.pivots + at.out / length * pivot_count;
    const auto label_block = [&](const K *keys, i64 first, int count) {
      K labels[kHostBlock] = {};
      for (i64 p = 0; p < pivot_count; ++p) {
        const K pivot = row.key(pivots[p]);
        const int early = int(clamped<i64>(pivots[p] - first, 0, count));
        for (int i = 0; i < early; ++i) labels[i] += 2 * (keys[i] > pivot);
        for (int i = early; i < count; ++i) labels[i] += 2 * (keys[i] >= pivot);
        if (first + early == pivots[p] && early < count) --labels[early];
      }
      std::copy_n(labels, count, job.operands.labels + at.out + first);
      return true;
    };
    const i64 begin = task % pieces * kPiece;
    for_each_block(row, begin, least(begin + kPiece, length), label_block);
  });
}

template <class K>
void run_strategy(const host_items::Strategy &plan, const Job<op::DigitCounts> &job) {
  constexpr int kDigit = least(16, kBits<K>);
  constexpr i64 kBins = (1 << kDigit) + 1;
  const Input<K> input = input_of<K>(job);
  const i64 prefix_count = job.request.prefix_count;
  const int known = job.request.known_bits, shift = kBits<K> - known - kDigit;
  const K mask = known == 0 ? K(0) : K(kMaxKey<K> << (shift + kDigit));
  share(plan.threads, job.rows.count, [&](int, i64 row) {
    const Origin at = job.rows.origin(row);
    const u64 *prefixes = job.operands.prefixes + at.out * prefix_count;
    i64 *counts = job.operands.counts + at.out * prefix_count * kBins;
    std::fill_n(counts, prefix_count * kBins, 0);
    for_each_block(input.row(at), 0, job.rows.length, [&](const K *keys, i64, int count) {
      const i64 missing = input.codec.can_be_missing() ? count - count_valid(keys, count) : 0;
      for (i64 p = 0; p < prefix_count; ++p) {
        const K prefix = K(prefixes[p]);
        i64 *bins = counts + p * kBins;
        bins[kBins - 1] += missing;
        for (int i = 0; i < count; ++i) {
          if ((keys[i] & mask) == prefix) ++bins[keys[i] >> shift & ((1 << kDigit) - 1)];
        }
      }
      return true;
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
