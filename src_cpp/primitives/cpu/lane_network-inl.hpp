// A sorting network over vectors. A tile holds element i of lane w at [i * pitch + w]. Blocks of 8
// elements are sorted in registers; then Batcher's network runs over the blocks, with a merge of
// two blocks as its comparator.
#if defined(SEL_PRIMITIVES_LANE_NETWORK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_LANE_NETWORK_INL
#undef SEL_PRIMITIVES_LANE_NETWORK_INL
#else
#define SEL_PRIMITIVES_LANE_NETWORK_INL
#endif

#include "primitives/cpu/block_merge.hpp"
#include "primitives/cpu/blocks-inl.hpp"
#include "primitives/sorting_network.hpp"

#include <hwy/highway.h>
#include <numeric>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

static_assert(kBlock == 8);

// Lists the network's merges, and works back from the end to what each of their results can reach.
inline std::span<const BlockMerge> list_merges(int blocks, BlockMerge *merges) {
  int count = 0;
  for (int run = 1; run < blocks; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      for (int first = gap & (run - 1); first + gap < blocks; first += 2 * gap) {
        if ((first ^ (first + gap)) >= 2 * run) continue; // the two lie in different merges
        for (int b = first; b < least(first + gap, blocks - gap); ++b)
          merges[count++] = {u8(b), u8(b + gap), 0, 0};
      }
    }
  }
  u8 reach[kHostLanesLength / 8];
  std::iota(reach, reach + blocks, 0);
  for (BlockMerge *merge = merges + count; merge-- != merges;) {
    merge->high_reach = reach[merge->high];
    merge->reach = least(reach[merge->low], reach[merge->high]);
    reach[merge->low] = reach[merge->high] = merge->reach;
  }
  return {merges, size_t(count)};
}

template <class T> struct LaneNetwork {
  using Vector = hn::Vec<Tag<T>>;
  static constexpr int kPitch = lane_pitch(sizeof(T));

  T *data;
  int length; // a multiple of 8
  int lanes;

  // `fill(v, i, w)` gives the unsorted block whose first vector belongs at element i of lane w.
  template <class Fill> void sort_blocks(Fill fill) const {
    const LaneNetwork self = *this; // the stores cannot alias a copy
    for (int first = 0; first < self.length; first += 8) {
      for (int w = 0; w < self.lanes; w += hn::Lanes(Tag<T>())) {
        Vector v[8];
        fill(v, first, w);
        sort_network<0, 8>(v, OrderVectors{});
        store(v, self.data + first * kPitch + w);
      }
    }
  }

  void sort_blocks() const {
    sort_blocks([tile = data](Vector *v, int first, int w) { load(v, tile + first * kPitch + w); });
  }

  // Puts the first `kept` elements in order; the rest may be lost. `merges` may be for more blocks.
  void merge_blocks(std::span<const BlockMerge> merges, int kept) const {
    // A strip is one cache line wide, so that it stays in L1 through all the merges.
    constexpr int kStrip = 64 / sizeof(T);
    const int blocks = length / 8, wanted = int(ceil_div(kept, 8));
    for (T *strip = data, *end = data + lanes; strip < end; strip += kStrip) {
      for (const BlockMerge merge : merges) {
        if (merge.reach >= wanted || merge.high >= blocks) continue;
        T *low = strip + merge.low * 8 * kPitch, *high = strip + merge.high * 8 * kPitch;
#pragma unroll 2
        for (int w = 0; w < kStrip; w += hn::Lanes(Tag<T>())) {
          if (merge.high_reach < wanted) {
            merge_both(low + w, high + w);
          } else {
            merge_lower(low + w, high + w);
          }
        }
      }
    }
  }

  static HWY_INLINE void load(Vector *v, const T *block) {
#pragma unroll
    for (int i = 0; i < 8; ++i) v[i] = hn::Load(Tag<T>(), block + i * kPitch);
  }

  static HWY_INLINE void store(const Vector *v, T *block) {
#pragma unroll
    for (int i = 0; i < 8; ++i) hn::Store(v[i], Tag<T>(), block + i * kPitch);
  }

private:
  static HWY_INLINE void merge_both(T *low, T *high) {
    Vector v[16];
    load(v, low);
    load(v + 8, high);
    merge_network<0, 16>(v, OrderVectors{});
    store(v, low);
    store(v + 8, high);
  }

  // The lesser of each element and its mirror image are the lower half, rising and then falling.
  static HWY_INLINE void merge_lower(T *low, const T *high) {
    Vector v[8];
    load(v, low);
#pragma unroll
    for (int i = 0; i < 8; ++i) v[i] = hn::Min(v[i], hn::Load(Tag<T>(), high + (7 - i) * kPitch));
#pragma unroll
    for (int gap = 4; gap > 0; gap /= 2) {
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        if (!(i & gap)) OrderVectors{}(v[i], v[i + gap]);
      }
    }
    store(v, low);
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
