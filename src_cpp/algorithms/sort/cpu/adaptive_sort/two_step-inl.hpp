// An argsort by counting in two steps. A scatter into many bins misses the cache with each index,
// so the first is by the leading bits of the bin alone. It leaves each element as 8 bytes, of which
// 4 hold the other bits above the index. The second, within each stretch, writes to the other 4.
#if defined(SEL_ADAPTIVE_SORT_TWO_STEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_TWO_STEP_INL
#undef SEL_ADAPTIVE_SORT_TWO_STEP_INL
#else
#define SEL_ADAPTIVE_SORT_TWO_STEP_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/bins-inl.hpp"

#include <hwy/highway.h>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::sorting {

template <class K> class TwoStepCount {
public:
  TwoStepCount(const RowTask<K> &task, Ends<K> ends)
      : task_(task), ends_(ends), index_bits_(bit_length(task.row.length - 1)),
        low_bits_(clamped(bit_length(ends.span()) - kLeadingBits, 0,
                          least(32 - index_bits_, kMostLowBits))) {}

  // Keys that crowd into one stretch would go to one thread, and suit a single scatter well.
  bool pays(const Probe<K> &probe) const {
    const auto share_a_stretch = [&](K a, K b) {
      return bin(a) >> low_bits_ == bin(b) >> low_bits_;
    };
    return low_bits_ >= kFewestLowBits && probe.count_steps(share_a_stretch) < probe.kSize / 4;
  }

  // Leaves each index in the upper half of an entry, and calls finish(begin, end) for each stretch.
  template <class Finish> void sort(void *tables, u64 *entries, Finish finish) const {
    const auto label = [*this](const K *keys, i64, int count, u32 *labels) {
      for (int i = 0; i < count; ++i) labels[i] = bin(keys[i]) >> low_bits_;
    };
    const auto make = [*this](K key, i64 index) {
      return (bin(key) & low_mask()) << index_bits_ | u32(index);
    };
    const i64 stretches = i64(ends_.span() >> low_bits_) + 1;
    Source<K> source(task_);
    const Bins bins(source, label, stretches, tables);
    // Any order will do for a row that has changed.
    if (!bins.scatter(entries, make)) std::iota(entries, entries + task_.row.length, u64(0));
    share(task_.threads, stretches, [&](int, i64 stretch) {
      const i64 begin = bins.start(stretch), end = bins.start(stretch + 1);
      sort_stretch(reinterpret_cast<u32 *>(entries + begin), end - begin);
      finish(begin, end);
    });
  }

private:
  static constexpr int kLeadingBits = 9, kFewestLowBits = 4, kMostLowBits = 8;

  HWY_INLINE u32 bin(K key) const { return least(u32(K(key - ends_.low)), u32(ends_.span())); }
  HWY_INLINE u32 low_mask() const { return (1u << low_bits_) - 1; }

  void sort_stretch(u32 *halves, i64 count) const {
    const int shift = index_bits_;
    u32 next[1 << kMostLowBits] = {};
#pragma clang loop vectorize(disable) unroll_count(4)
    for (i64 i = 0; i < count; ++i) ++next[halves[2 * i] >> shift];
    std::exclusive_scan(next, next + low_mask() + 1, next, 0u);
#pragma clang loop vectorize(disable) unroll_count(4)
    for (i64 i = 0; i < count; ++i) {
      const u32 half = halves[2 * i];
      halves[2 * i64(next[half >> shift]++) + 1] = half & ((1u << shift) - 1);
    }
  }

  RowTask<K> task_;
  Ends<K> ends_;
  int index_bits_;
  int low_bits_;
};

} // namespace sel::HWY_NAMESPACE::sorting
HWY_AFTER_NAMESPACE();

#endif
