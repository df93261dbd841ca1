// A stable scatter of a row into bins, with a piece of the row for each thread.
#if defined(SEL_ADAPTIVE_SORT_BINS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_BINS_INL
#undef SEL_ADAPTIVE_SORT_BINS_INL
#else
#define SEL_ADAPTIVE_SORT_BINS_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/plan.hpp"
#include "algorithms/sort/cpu/adaptive_sort/source-inl.hpp"
#include "primitives/cpu/counting-inl.hpp"

#include <algorithm>
#include <atomic>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::sorting {

// Up to so many bins get four tables, so that equal neighbours do not wait for each other's counts.
constexpr int kFewBins = 256;

// label(keys, first, count, labels) gives the bins of a block. Whatever the keys, they must exist.
template <class K, class Label> class Bins {
public:
  using Count = std::conditional_t<sizeof(K) == 1, i64, u32>; // only bytes come in longer rows

  // Counts the row.
  Bins(Source<K> &source, Label label, i64 bins, void *tables)
      : source_(source), label_(label),
        counts_(counts_in(static_cast<Count *>(tables), source, bins)) {
    counts_.count([&](Count *table, i64 begin, i64 end) { count(begin, end, table); });
  }

  // The start of the bin after the last is the row's length.
  i64 start(i64 bin) const { return counts_.starts[bin]; }

  // Writes make(key, index) for each element. Returns false if the row has changed since it was
  // counted, which may leave gaps.
  template <class T, class Make> bool scatter(T *to, Make make) const {
    touch_pages(counts_.threads, to, source_.row.length);
    std::atomic<bool> changed = false;
    counts_.for_each_piece([&](int piece, i64 begin, i64 end) {
      Count *next = counts_.tables + (counts_.pieces + piece) * counts_.pitch;
      counts_.beginnings(piece, next);
      place(begin, end, next, to, make);
      if (!counts_.are_at_ends(piece, next)) changed = true;
    });
    return !changed;
  }

private:
  static BinCounts<Count> counts_in(Count *tables, const Source<K> &source, i64 bins) {
    const i64 pitch = host_adaptive_sort::TableShape{bins, source.threads}.pitch();
    return {source.threads, source.threads, source.row.length, bins, tables + pitch, pitch, tables};
  }

  void count(i64 begin, i64 end, Count *table) const {
    const i64 bins = counts_.bins;
    Count copies[kTallyWays][kFewBins + 8];
    const bool few = bins <= kFewBins;
    Count *const ways[] = {table, few ? copies[1] : table, few ? copies[2] : table,
                           few ? copies[3] : table};
    for (int way = 1; few && way < kTallyWays; ++way) std::fill_n(ways[way], bins, 0);
    source_.read(begin, end, [&, label = label_](const K *keys, i64 first, int count) {
      u32 labels[kHostBlock];
      label(keys, first, count, labels);
      tally_bins(ways, count, [&](int i) { return labels[i]; });
    });
    for (i64 b = 0; few && b < bins; ++b) table[b] += copies[1][b] + copies[2][b] + copies[3][b];
  }

  template <class T, class Make>
  void place(i64 begin, i64 end, Count *next, T *to, Make make) const {
    const Count last = Count(source_.row.length - 1);
    source_.read(begin, end, [=, label = label_](const K *keys, i64 first, int count) {
      u32 labels[kHostBlock];
      T items[kHostBlock];
      label(keys, first, count, labels);
      for (int i = 0; i < count; ++i) items[i] = T(make(keys[i], first + i));
#pragma clang loop vectorize(disable) unroll_count(4)
      for (int i = 0; i < count; ++i) {
        T *const at = to + least(next[labels[i]]++, last);
        *at = items[i];
        // The hardware's prefetcher follows only a few dozen streams.
        __builtin_prefetch(at + kCacheLine / sizeof(T), 1);
      }
    });
  }

  Source<K> &source_;
  const Label label_;
  const BinCounts<Count> counts_;
};

} // namespace sel::HWY_NAMESPACE::sorting
HWY_AFTER_NAMESPACE();

#endif
