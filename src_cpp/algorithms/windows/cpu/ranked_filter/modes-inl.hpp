// The modes of a ranked tile. Its distinct keys are numbered in order, as *classes*, and one window
// at a time moves down its column with a count for each class.
#if defined(SEL_RANKED_FILTER_MODES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RANKED_FILTER_MODES_INL
#undef SEL_RANKED_FILTER_MODES_INL
#else
#define SEL_RANKED_FILTER_MODES_INL
#endif

#include "algorithms/windows/cpu/ranked_filter/tile-inl.hpp"

#include <hwy/highway.h>
#include <span>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> class SlidingModes {
public:
  // The tile's ranks become classes, and its places those of one element of each class.
  explicit SlidingModes(const RankedSpan<K> &tile) : tile_(tile), counts_(tile.space.counts) {
    u32 *places = tile.space.places, latest = 0;
    K latest_key = tile.key(places[0]);
    for (u32 rank = 0; rank < tile.count; ++rank) {
      const u32 place = places[rank];
      const K key = tile.key(place);
      latest += key != std::exchange(latest_key, key);
      places[latest] = place;
      tile.space.ranks[tile.position(tile.packed[place])] = latest;
    }
    classes_ = latest + 1;
  }

  void run() const {
    for (int z = 0; z < tile_.results.z; ++z) {
      for (int x = 0; x < tile_.results.x; ++x) slide_down({z, 0, x});
    }
  }

private:
  // The greatest is that of the mode: of the greatest count, and then of the least class.
  static i64 score(i32 count, u32 number) { return i64(count) << 32 | u32(~number); }

  HWY_INLINE i64 best_score() const {
    i64 best = score(counts_[0], 0);
    for (u32 number = 0; number < classes_; ++number)
      best = greatest(best, score(counts_[number], number));
    return best;
  }

  HWY_NOINLINE void slide_down(Triple<int> top) const {
    const Filtering<K> &filtering = tile_.filtering;
    const std::span runs(*tile_.plan.runs);
    const u32 pitch = tile_.position({0, 1, 0});
    const u32 *window = tile_.space.ranks + tile_.position(top);
    i32 *counts = counts_;
    std::fill_n(counts, classes_, 0);
    // The count of missing elements stays at or below 0.
    if (tile_.valid < tile_.count) counts[classes_ - 1] = -filtering.cells;
    for (const auto run : runs) {
#pragma clang loop vectorize(disable)
      for (u32 offset = run.first; offset < run.end; offset += pitch) ++counts[window[offset]];
    }

    K *to = filtering.result(tile_.image, tile_.corner + top);
    i64 best = best_score();
    for (int y = 0;; window += pitch) {
      const u32 mode = ~u32(best);
      const K key = best >> 32 > 0 ? tile_.key(tile_.space.places[mode]) : kMaxKey<K>;
      to[y * filtering.y.out_step] = filtering.lines.codec.decode(key);
      if (++y == tile_.results.y) return;

#pragma clang loop vectorize(disable)
      for (const auto run : runs) --counts[window[run.first]];
      i64 changed = score(counts[mode], mode);
#pragma clang loop vectorize(disable)
      for (const auto run : runs) {
        const u32 entering = window[run.end];
        changed = greatest(changed, score(++counts[entering], entering));
      }
      // No other class has gained, so one of those can win only if the best score has fallen.
      best = changed >= best ? changed : best_score();
    }
  }

  const RankedSpan<K> &tile_;
  i32 *const counts_;
  u32 classes_;
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
