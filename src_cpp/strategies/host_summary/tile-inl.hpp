// One group of up to 64 neighbouring rows, with a slice in each SIMD lane.
#if defined(SEL_HOST_SUMMARY_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_SUMMARY_TILE_INL
#undef SEL_HOST_SUMMARY_TILE_INL
#else
#define SEL_HOST_SUMMARY_TILE_INL
#endif

#include "simd/grid-inl.hpp"
#include "strategies/host_lanes/network-inl.hpp"
#include "strategies/host_summary/block-inl.hpp"
#include "strategies/host_summary/plan.hpp"

#include <algorithm>
#include <cstring>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Element i of lane w is at [i * pitch + w]. Lanes past `count` are worked on, but never stored.
template <class K> class SliceTile {
public:
  static constexpr int kPitch = lane_pitch(sizeof(K)), kMassPitch = lane_pitch(sizeof(u64));
  using Count = std::conditional_t<sizeof(K) == 1, u16, K>; // as wide as a key, to share vectors

  const Slices<K> &slices;
  const Segment segment;
  const i64 first; // row
  const int count; // of rows
  const int length, padded;
  const i64 group_out; // from a row's results to the group's
  const host_summary::Space &space;
  const std::span<const BlockMerge> merges;

  K *const keys; // in their own order. Dropped elements have kMaxKey
  K *const sorted;
  u8 *const kept;    // 1 or 0, with a pitch of kHostLanes
  u64 *const masses; // with weights
  Count valid[kHostLanes];
  Count missing[kHostLanes];

  SliceTile(const Slices<K> &slices, i64 group, i64 first, const host_summary::Space &space,
            std::span<const BlockMerge> merges)
      : slices(slices), segment(slices.segment(group)), first(first),
        count(int(least<i64>(kHostLanes, slices.input.rows.count - first))),
        length(int(segment.length)), padded(int(round_up(greatest(length, 1), kBlock))),
        group_out(group * slices.group_step), space(space), merges(merges),
        keys(static_cast<K *>(space.keys)), sorted(static_cast<K *>(space.sorted)),
        kept(space.kept), masses(static_cast<u64 *>(space.wide)) {}

  HWY_NOINLINE void read(bool skips_missing) {
    read_lines(slices.input.data, slices.input.rows, keys);
    slices.input.codec.encode(keys, keys, length * kPitch);
    if (slices.where.data) {
      read_lines(slices.where.data, slices.where.rows, kept);
      const bool is_mask = slices.where.is_mask;
      u8 *const flags = kept;
      for (int i = 0, n = length * kHostLanes; i < n; ++i) flags[i] = (flags[i] != 0) != is_mask;
    } else {
      std::fill_n(kept, length * kHostLanes, 1);
    }
    if (slices.weights.data) weigh(skips_missing);
    drop_and_count();
    std::fill(keys + length * kPitch, keys + padded * kPitch, kMaxKey<K>);
  }

  // Finds the first `wanted` ranks.
  HWY_NOINLINE void sort(int wanted) const {
    const LaneNetwork<K> network{sorted, padded, count};
    network.sort_blocks([from = keys](auto *v, int line, int w)
                            HWY_ATTR { LaneNetwork<K>::load(v, from + line * kPitch + w); });
    network.merge_blocks(merges, wanted);
  }

  // Calls visit(w, in, out) for each lane: where its row starts in the input, and its results.
  template <class Visit> HWY_INLINE void for_each_lane(Visit visit) const {
    const Dimension across = slices.input.rows.batch[0];
    for_each_stretch(slices.input.rows, first, count, [&](int done, int lanes, Origin at) HWY_ATTR {
      for (int w = 0; w < lanes; ++w)
        visit(done + w, at.in + w * across.in, at.out + group_out + w * across.out);
    });
  }

private:
  template <class T> HWY_NOINLINE void read_lines(const T *data, const Rows &rows, T *tile) const {
    constexpr int kLine = lane_pitch(sizeof(T));
    const Stride stride = rows.stride;
    const i64 across = rows.batch[0].in;
    for_each_stretch(rows, first, count, [&](int done, int lanes, Origin at) HWY_ATTR {
      if (stride.is_unit() && !slices.order && across != 0) {
        const T *from = data + at.in + segment.first;
        return copy_grid(from, {1, across}, tile + done, {kLine, 1}, length, lanes);
      }
      for (int i = 0; i < length; ++i) {
        const T *from = data + at.in + stride(slices.index(segment, i));
        T *to = tile + i * kLine + done;
        if (across == 1 && lanes == kHostLanes) {
          prefetch<2>(from + 2 * kHostLanes, kHostLanes);
          std::memcpy(to, from, kHostLanes * sizeof(T));
        } else if (across == 0) {
          std::fill_n(to, lanes, *from);
        } else {
          copy_grid(from, {0, across}, to, {0, 1}, 1, lanes);
        }
      }
    });
  }

  // Sets the masses, and drops the elements that have none.
  HWY_NOINLINE void weigh(bool skips_missing) {
    const WeightCodec codec = slices.weights.codec;
    const K last = skips_missing ? slices.last_valid_key() : kMaxKey<K>;
    u64 largest[kHostLanes] = {};
    with_width(slices.weights.data, size_of(slices.weights.type),
               [&]<class W>(const W *data) HWY_ATTR {
                 W *raws = static_cast<W *>(space.spare);
                 read_lines(data, slices.weights.rows, raws);
                 for (int i = 0; i < length; ++i) {
                   const W *raw = raws + i * lane_pitch(sizeof(W));
                   const K *key = keys + i * kPitch;
                   const u8 *flag = kept + i * kHostLanes;
                   u64 *HWY_RESTRICT line = masses + i * kMassPitch;
                   for (int w = 0; w < kHostLanes; ++w) {
                     const W weight = raw[w];
                     line[w] = codec.magnitude(((flag[w] != 0) & (key[w] <= last)) ? weight : W(0));
                     largest[w] = greatest(largest[w], line[w]);
                   }
                 }
               });
    int shifts[kHostLanes];
    u64 usable[kHostLanes];
    for (int w = 0; w < kHostLanes; ++w) {
      shifts[w] = codec.shift_for(largest[w]);
      usable[w] = WeightCodec::has_masses(largest[w]) ? ~u64(0) : 0;
    }
    for (int i = 0; i < length; ++i) {
      u64 *HWY_RESTRICT line = masses + i * kMassPitch;
      u8 *HWY_RESTRICT flag = kept + i * kHostLanes;
      for (int w = 0; w < kHostLanes; ++w) {
        line[w] = codec.mass(line[w], shifts[w]) & usable[w];
        flag[w] = line[w] != 0;
      }
    }
  }

  HWY_INLINE void drop_and_count() {
    const K last = slices.last_valid_key();
    Count all[kHostLanes] = {}, beyond[kHostLanes] = {};
    for (int i = 0; i < length; ++i) {
      K *HWY_RESTRICT line = keys + i * kPitch;
      const u8 *HWY_RESTRICT flag = kept + i * kHostLanes;
      for (int w = 0; w < kHostLanes; ++w) {
        const Count is_kept = flag[w];
        all[w] += is_kept;
        beyond[w] += is_kept & Count(line[w] > last);
        line[w] |= K(is_kept - 1);
      }
    }
    for (int w = 0; w < kHostLanes; ++w) valid[w] = all[w] - beyond[w], missing[w] = beyond[w];
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
