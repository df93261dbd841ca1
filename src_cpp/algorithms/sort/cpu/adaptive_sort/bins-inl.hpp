// A stable scatter of a row into bins. Each thread counts one piece of the row in a table of its
// own. The sums of those tables then tell each where in each bin its elements belong.
#if defined(SEL_HOST_SORT_BINS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_SORT_BINS_INL
#undef SEL_HOST_SORT_BINS_INL
#else
#define SEL_HOST_SORT_BINS_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/plan.hpp"
#include "algorithms/sort/cpu/adaptive_sort/source-inl.hpp"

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
      : source_(source), label_(label), shape_{bins, source.threads},
        tables_(static_cast<Count *>(tables)) {
    for_each_piece([&](int piece, i64 begin, i64 end) { count(begin, end, counts(piece)); });
    add_up();
  }

  // The start of the bin after the last is the row's length.
  i64 start(i64 bin) const { return tables_[bin]; }

  // Writes make(key, index) for each element. Returns false if the row has changed since it was
  // counted, which may leave gaps.
  template <class T, class Make> bool scatter(T *to, Make make) const {
    touch_pages(shape_.threads, to, source_.row.length);
    std::atomic<bool> changed = false;
    for_each_piece([&](int piece, i64 begin, i64 end) {
      const i64 bins = shape_.bins;
      const Count *starts = tables_, *own = counts(piece), *earlier = counts(piece - 1);
      Count *next = counts(shape_.threads + piece);
      for (i64 b = 0; b < bins; ++b) next[b] = starts[b] + (piece ? earlier[b] : 0);
      place(begin, end, next, to, make);
      Count differences = 0;
      for (i64 b = 0; b < bins; ++b) differences |= next[b] ^ (starts[b] + own[b]);
      if (differences) changed = true;
    });
    return !changed;
  }

private:
  // After add_up, those of this piece and all before it.
  Count *counts(int piece) const { return tables_ + (1 + piece) * shape_.pitch(); }

  template <class Work> void for_each_piece(Work work) const {
    const i64 length = source_.row.length, step = round_up(ceil_div(length, shape_.threads), 64);
    share(shape_.threads, shape_.threads, [&](int, i64 piece) {
      work(int(piece), least(piece * step, length), least((piece + 1) * step, length));
    });
  }

  void count(i64 begin, i64 end, Count *table) const {
    const i64 bins = shape_.bins;
    Count copies[4][kFewBins + 8];
    const bool few = bins <= kFewBins;
    Count *const ways[4] = {table, few ? copies[1] : table, few ? copies[2] : table,
                            few ? copies[3] : table};
    for (int way = 0; way < (few ? 4 : 1); ++way) std::fill_n(ways[way], bins, 0);
    source_.read(begin, end, [&, label = label_](const K *keys, i64 first, int count) {
      u32 labels[kHostBlock];
      label(keys, first, count, labels);
      int i = 0;
#pragma clang loop vectorize(disable)
      for (; i + 4 <= count; i += 4) {
        ++ways[0][labels[i]];
        ++ways[1][labels[i + 1]];
        ++ways[2][labels[i + 2]];
        ++ways[3][labels[i + 3]];
      }
#pragma clang loop vectorize(disable)
      for (; i < count; ++i) ++table[labels[i]];
    });
    for (i64 b = 0; few && b < bins; ++b) table[b] += copies[1][b] + copies[2][b] + copies[3][b];
  }

  void add_up() const {
    const i64 bins = shape_.bins;
    const int threads = shape_.threads;
    share_row(threads, threads, bins, [&](i64, i64 begin, i64 end) {
      for (int piece = 1; piece < threads; ++piece) {
        const Count *earlier = counts(piece - 1);
        Count *own = counts(piece);
        for (i64 b = begin; b < end; ++b) own[b] += earlier[b];
      }
    });
    const Count *totals = counts(threads - 1);
    Count *starts = tables_, sum = starts[0] = 0;
    for (i64 b = 0; b < bins; ++b) starts[b + 1] = sum += totals[b];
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
  const host_adaptive_sort::TableShape shape_;
  Count *const tables_;
};

} // namespace sel::HWY_NAMESPACE::sorting
HWY_AFTER_NAMESPACE();

#endif
