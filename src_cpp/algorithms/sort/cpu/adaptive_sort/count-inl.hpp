// The counting sort: each key of a small range has a bin of its own.
#if defined(SEL_ADAPTIVE_SORT_COUNT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_COUNT_INL
#undef SEL_ADAPTIVE_SORT_COUNT_INL
#else
#define SEL_ADAPTIVE_SORT_COUNT_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/bins-inl.hpp"

#include <algorithm>
#include <functional>
#include <hwy/highway.h>
#include <numeric>
#include <optional>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::sorting {

// The ends of a range of at most `room` keys that holds all of the row's, if counting them pays.
template <class K>
std::optional<Ends<K>> countable_range(const RowTask<K> &task, const Probe<K> &probe, u64 room) {
  const K probed = Ends<K>().with(probe.keys, probe.kSize).span();
  if (probed >= room) return {};
  // VQSort is at its best on a few values that keep recurring, and a table at its worst.
  const bool recur = probe.count_steps(std::equal_to()) >= probe.kSize / 4;
  if (task.output.values && recur) return {};
  if (kMaxKey<K> < room && probed > kMaxKey<K> / 2) return Ends<K>{0, kMaxKey<K>};
  const Ends<K> ends = ends_of_row(task.row, task.threads);
  return ends.span() < room ? std::optional(ends) : std::nullopt;
}

// Writes the places [begin, end) of the sorted values.
template <class K, class Counted>
void fill_values(const Counted &bins, Ends<K> ends, Codec<K> codec, i64 begin, i64 end, K *values) {
  const Tag<K> d;
  const i64 lanes = hn::Lanes(d);
  i64 bin = partition_point(ends.span(), [&](i64 b) { return bins.start(b + 1) <= begin; });
  for (i64 at = begin; at < end; ++bin) {
    const K value = codec.decode(K(ends.low + bin));
    const i64 stop = least(bins.start(bin + 1), end);
    if (stop + lanes <= end) {
      // Later bins overwrite the excess, so a short run takes no branch on its length.
      do hn::StoreU(hn::Set(d, value), d, values + at);
      while ((at += lanes) < stop);
    } else {
      std::fill(values + at, values + stop, value);
    }
    at = stop;
  }
}

template <class K> void sort_by_counting(const RowTask<K> &task, Ends<K> ends, void *tables) {
  const Row<K> &row = task.row;
  const auto label = [low = ends.low, span = ends.span()](const K *keys, i64, int count,
                                                          u32 *labels) {
    for (int i = 0; i < count; ++i) labels[i] = least(u32(K(keys[i] - low)), u32(span));
  };
  Source<K> source(task);
  const Bins bins(source, label, i64(ends.span()) + 1, tables);
  if (K *values = task.output.values) {
    share_row(task.threads, task.threads, row.length, [&](i64, i64 begin, i64 end) {
      fill_values(bins, ends, row.codec, begin, end, values);
    });
    if (source.lossy()) restore_shared(row, values, 1);
    return;
  }
  with_index_array(task.output.indices, [&](auto *indices) {
    // Any order will do for a row that has changed.
    if (!bins.scatter(indices, [](K, i64 index) { return index; }))
      std::iota(indices, indices + row.length, i64(0));
  });
}

} // namespace sel::HWY_NAMESPACE::sorting
HWY_AFTER_NAMESPACE();

#endif
