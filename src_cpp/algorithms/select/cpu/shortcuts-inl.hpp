// Selections in rows that a sort would only copy or count. They need no scratch, so every host
// strategy that takes a row at a time can try them first.
#if defined(SEL_SELECT_SHORTCUTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_SELECT_SHORTCUTS_INL
#undef SEL_SELECT_SHORTCUTS_INL
#else
#define SEL_SELECT_SHORTCUTS_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/plan.hpp"
#include "algorithms/sort/cpu/adaptive_sort/presorted-inl.hpp"
#include "primitives/cpu/selector-inl.hpp"

#include <algorithm>
#include <atomic>
#include <hwy/highway.h>
#include <mutex>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K, class Real>
bool select_if_presorted(const RowTask<K> &task, const sorting::Probe<K> &probe,
                         const Epilogue<K, Real> &epilogue, i64 out_step) {
  sorting::Trend trend;
  if (!sorting::find_trend(task, probe, trend)) return false;
  const Row<K> &row = task.row;
  const auto key_at = [&, falls = bool(trend.falls)](i64 rank) {
    return row.key(falls ? row.length - 1 - rank : rank);
  };
  const auto count_below = [&](K key, i64 among) {
    return partition_point(among, [&](i64 rank) { return key_at(rank) < key; });
  };
  const auto settle = [&](int, i64 rank, bool with_tie) {
    const K key = key_at(rank);
    return KeyRange{key, key, with_tie ? rank - count_below(key, rank) : 0};
  };
  const bool counts = counts_valid(epilogue.query, row.codec);
  const i64 valid = counts ? count_below(kMaxKey<K>, row.length) : row.length;
  epilogue.write(SettledRow(task, valid, settle), row, task.out, out_step);
  return true;
}

// The keys of a row, counted in a window of kSize neighbouring keys.
template <class K> class KeyWindow {
public:
  static constexpr int kSize = 256;

  // It is centred on `seen`, which must span less.
  explicit KeyWindow(Ends<K> seen) {
    const K margin = K((kSize - 1 - seen.span()) / 2);
    low_ = least(K(seen.low - least(margin, seen.low)), K(kMaxKey<K> - (kSize - 1)));
  }

  // Gives up at the first block that has a key outside.
  bool count(const RowTask<K> &task) {
    std::atomic<bool> fits = true;
    std::mutex adding;
    const Row<K> &row = task.row;
    share_row(task.threads, task.threads, row.length, [&](i64, i64 begin, i64 end) {
      u32 copies[kCopies][kPitch] = {};
      for_each_block(row, begin, end, [&](const K *keys, i64, int count) {
        if (!fits || !count_block(keys, count, copies)) fits = false;
        return bool(fits);
      });
      const std::lock_guard lock(adding);
      for (const auto &copy : copies) {
        for (int bin = 0; bin < kSize; ++bin) up_to_[bin] += copy[bin];
      }
    });
    std::partial_sum(up_to_, up_to_ + kSize, up_to_);
    return fits;
  }

  i64 valid() const { return up_to_[kSize - 1 - (low_ + (kSize - 1) == kMaxKey<K>)]; }

  KeyRange at(i64 rank) const {
    const i64 bin = std::upper_bound(up_to_, up_to_ + kSize, rank) - up_to_;
    const K key = K(low_ + bin);
    return {key, key, rank - (bin == 0 ? 0 : up_to_[bin - 1])};
  }

private:
  // Neighbours count in different copies, so that equal ones do not wait for each other.
  static constexpr int kCopies = 4, kPitch = kSize + 8;

  HWY_INLINE bool count_block(const K *keys, int count, u32 (&copies)[kCopies][kPitch]) const {
    u8 bins[kHostBlock];
    K all_bits = 0;
    for (int i = 0; i < count; ++i) all_bits |= K(keys[i] - low_), bins[i] = u8(keys[i] - low_);
    int i = 0;
#pragma clang loop vectorize(disable)
    for (; i + kCopies <= count; i += kCopies)
      repeat(Unrolled<kCopies>{}, [&](int j) { ++copies[j][bins[i + j]]; });
#pragma clang loop vectorize(disable)
    for (; i < count; ++i) ++copies[0][bins[i]];
    return all_bits <= kSize - 1;
  }

  K low_;
  u32 up_to_[kSize] = {}; // the keys in this bin and in those before it
};

template <class K, class Real>
bool select_if_narrow(const RowTask<K> &task, const sorting::Probe<K> &probe,
                      const Epilogue<K, Real> &epilogue, i64 out_step) {
  const Ends<K> seen = Ends<K>().with(probe.keys, probe.kSize);
  if (seen.span() > KeyWindow<K>::kSize - 1 || task.row.length >> 32 != 0) return false;
  KeyWindow<K> window(seen);
  if (!window.count(task)) return false;
  const auto settle = [&](int, i64 rank, bool) { return window.at(rank); };
  epilogue.write(SettledRow(task, window.valid(), settle), task.row, task.out, out_step);
  return true;
}

// Whether a strided row is worth gathering for a shortcut. A probe that is mostly ties says little.
template <class K> bool promises_shortcut(const Row<K> &row, const Query &query, int rivals) {
  if (row.length < host_adaptive_sort::kProbedLength) return false;
  const sorting::Probe<K> probe(row);
  const int rises = probe.count_steps(std::less()), falls = probe.count_steps(std::greater());
  const bool is_narrow = Ends<K>().with(probe.keys, probe.kSize).span() < KeyWindow<K>::kSize;
  return rises + falls > probe.kSize / 2 &&
         (rises == 0 || falls == 0 || (is_narrow && query.count >= rivals && !row.codec.floating));
}

// Returns false, with nothing written, if the row is of neither kind. A count costs about as much
// as `rivals` targets would otherwise.
template <class K, class Real>
bool select_by_shortcut(const RowTask<K> &task, const Epilogue<K, Real> &epilogue, i64 out_step,
                        int rivals) {
  if (task.row.length < host_adaptive_sort::kProbedLength) return false;
  const sorting::Probe<K> probe(task.row);
  return select_if_presorted(task, probe, epilogue, out_step) ||
         (epilogue.query.count >= rivals && !task.row.codec.floating &&
          select_if_narrow(task, probe, epilogue, out_step));
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
