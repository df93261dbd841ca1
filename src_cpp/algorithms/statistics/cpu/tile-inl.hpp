// One group of up to 64 neighbouring rows, with a slice in each SIMD lane.
#if defined(SEL_STATISTICS_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_STATISTICS_TILE_INL
#undef SEL_STATISTICS_TILE_INL
#else
#define SEL_STATISTICS_TILE_INL
#endif

#include "algorithms/statistics/cpu/block-inl.hpp"
#include "algorithms/statistics/cpu/plan.hpp"
#include "primitives/cpu/codec-inl.hpp"
#include "primitives/cpu/lane_network-inl.hpp"
#include "primitives/cpu/lanes-inl.hpp"

#include <algorithm>
#include <cstring>
#include <hwy/highway.h>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> class SliceTile : public LaneRows {
public:
  static constexpr int kPitch = lane_pitch(sizeof(K)), kMassPitch = lane_pitch(sizeof(u64));
  using Count = LaneCount<K>;

  const Slices<K> &slices;
  const Segment segment;
  const int length, padded;
  const i64 group_out; // from a row's results to the group's
  const host_statistics::TileSpace &space;
  const std::span<const BlockMerge> merges;

  K *const keys; // in their own order. Dropped elements have kMaxKey
  K *const sorted;
  u8 *const kept;    // 1 or 0, with a pitch of kHostLanes
  u64 *const masses; // with weights
  Count valid[kHostLanes];
  Count missing[kHostLanes];

  SliceTile(const Slices<K> &slices, i64 group, i64 tile, const host_statistics::TileSpace &space,
            std::span<const BlockMerge> merges)
      : LaneRows(slices.input.rows, tile), slices(slices), segment(slices.segment(group)),
        length(int(segment.length)), padded(int(round_up(greatest(length, 1), kBlock))),
        group_out(group * slices.group_step), space(space), merges(merges),
        keys(static_cast<K *>(space.keys)), sorted(static_cast<K *>(space.sorted)),
        kept(space.kept), masses(static_cast<u64 *>(space.wide)) {}

  // Reads the slices, and puts them in order up to a rank.
  void read_and_sort(bool skips_missing, int last_rank) {
    next_keys_ = read_lines(slices.input.data, slices.input.rows, keys);
    if (slices.where.data) next_flags_ = read_lines(slices.where.data, slices.where.rows, kept);
    if (slices.weights.data) {
      with_width(slices.weights.data, size_of(slices.weights.type),
                 [&](const auto *data) { weigh(data, skips_missing); });
    }
    count_and_sort_blocks();
    LaneNetwork<K>{sorted, padded, count}.merge_blocks(merges, last_rank + 1);
  }

private:
  // Where the next tile's lines are, if they are whole. They are fetched one at a time between the
  // steps of this tile, which hide the wait.
  struct NextLines {
    const char *first = nullptr;
    i64 step;
    int bytes;
  };

  HWY_INLINE void fetch(const NextLines &next, int i) const {
    if (!next.first) return;
    // Unless a line is aligned, its start has come with this tile's, and its end is in one more.
    const char *line = next.first + slices.index(segment, i) * next.step;
    for (int at = kCacheLine - 1; at < next.bytes; at += kCacheLine)
      __builtin_prefetch(line + at, 0, 2);
  }

  template <class T>
  HWY_NOINLINE NextLines read_lines(const T *data, const Rows &rows, T *tile) const {
    constexpr int kLine = lane_pitch(sizeof(T)), kBytes = kHostLanes * sizeof(T);
    const Stride stride = rows.stride;
    const i64 across = rows.batch[0].in;
    NextLines next;
    for_each_stretch(rows, first, count, [&](int done, int lanes, Origin at) HWY_ATTR {
      if (stride.is_unit() && !slices.order && across != 0) {
        const T *from = data + at.in + segment.first;
        if (across == length)
          next = {reinterpret_cast<const char *>(from + lanes * across), kBytes, kBytes};
        return copy_grid(from, {1, across}, tile + done, {kLine, 1}, length, lanes);
      }
      if (across == 1 && !stride.wraps)
        next = {reinterpret_cast<const char *>(data + at.in + lanes), stride.step * i64(sizeof(T)),
                kBytes};
      for (int i = 0; i < length; ++i) {
        const T *from = data + at.in + stride(slices.index(segment, i));
        T *to = tile + i * kLine + done;
        if (across == 1 && lanes == kHostLanes) {
          std::memcpy(to, from, kBytes);
        } else if (across == 0) {
          std::fill_n(to, lanes, *from);
        } else {
          copy_grid(from, {0, across}, to, {0, 1}, 1, lanes);
        }
      }
    });
    return next;
  }

  // Turns a line of elements into keys, and one of `where` into 1 or 0.
  HWY_INLINE void encode_line(int i) const {
    const Tag<K> d;
    constexpr int kVectors = kHostLanes / hn::MaxLanes(d);
    hn::Vec<Tag<K>> v[kVectors];
    K *line = keys + i * kPitch;
    repeat(Unrolled<kVectors>{},
           [&](int n) HWY_ATTR { v[n] = hn::Load(d, line + n * hn::Lanes(d)); });
    encode_vectors<K, kVectors>(codec_, v);
    repeat(Unrolled<kVectors>{},
           [&](int n) HWY_ATTR { hn::Store(v[n], d, line + n * hn::Lanes(d)); });

    u8 *flags = kept + i * kHostLanes;
    if (!slices.where.data) return void(std::memset(flags, 1, kHostLanes));
    const u8 is_mask = slices.where.is_mask;
    for (int w = 0; w < kHostLanes; ++w) flags[w] = least(flags[w], u8(1)) ^ is_mask;
  }

  // Encodes the lines, sets the masses, and drops the elements that have none.
  template <class T> HWY_NOINLINE void weigh(const T *data, bool skips_missing) {
    using Word = WeightWord<T>;
    const WeightCodec codec = slices.weights.codec;
    const K last = skips_missing ? slices.last_valid_key() : kMaxKey<K>;
    T *const raws = static_cast<T *>(space.spare);
    const NextLines next = read_lines(data, slices.weights.rows, raws);
    Word largest[kHostLanes] = {};
    for (int i = 0; i < length; ++i) {
      encode_line(i);
      T *HWY_RESTRICT line = raws + i * lane_pitch(sizeof(T));
      const K *key = keys + i * kPitch;
      const u8 *flag = kept + i * kHostLanes;
      for (int w = 0; w < kHostLanes; ++w) {
        const Word counts = Word(flag[w]) & Word(key[w] <= last);
        const Word magnitude = codec.magnitude(Word(line[w])) & (0 - counts);
        line[w] = T(magnitude);
        largest[w] = greatest(largest[w], magnitude);
      }
    }
    check_weights(slices.weights, Ends<Word>{}.with(largest, count).high);
    int shifts[kHostLanes];
    for (int w = 0; w < kHostLanes; ++w) {
      shifts[w] = codec.shift_for(largest[w]);
      largest[w] = codec.has_masses(largest[w]) ? largest[w] : 0;
    }
    set_masses(raws, largest, shifts, next);
    if (codec.may_refine() && refine(shifts)) set_masses(raws, largest, shifts, {});
  }

  // Says whether any lane's shift has changed.
  HWY_NOINLINE bool refine(int *shifts) const {
    u64 totals[kHostLanes] = {};
    for (int i = 0; i < length; ++i) {
      for (int w = 0; w < kHostLanes; ++w) totals[w] += masses[i * kMassPitch + w];
    }
    bool any_changed = false;
    for (int w = 0; w < count; ++w) {
      const int finer = slices.weights.codec.refined(shifts[w], totals[w]);
      any_changed |= std::exchange(shifts[w], finer) != finer;
    }
    return any_changed;
  }

  // `raws` hold magnitudes. A lane whose `largest` is 0 gets no mass.
  template <class T, class Word>
  HWY_NOINLINE void set_masses(const T *raws, const Word *largest, const int *shifts,
                               const NextLines &next) const {
    const WeightCodec codec = slices.weights.codec;
    for (int i = 0; i < length; ++i) {
      fetch(next, i);
      const T *line = raws + i * lane_pitch(sizeof(T));
      u64 *HWY_RESTRICT mass = masses + i * kMassPitch;
      u8 *HWY_RESTRICT flag = kept + i * kHostLanes;
      for (int w = 0; w < kHostLanes; ++w) {
        const Word magnitude = least(Word(line[w]), largest[w]);
        mass[w] = codec.mass(magnitude, shifts[w]);
        flag[w] = magnitude != 0;
      }
    }
  }

  // A block of lines at a time, so that the fetches are spread over the sorting.
  HWY_NOINLINE void count_and_sort_blocks() {
    const K last = slices.last_valid_key();
    Count all[kHostLanes] = {}, beyond[kHostLanes] = {};
    std::fill(keys + length * kPitch, keys + padded * kPitch, kMaxKey<K>);
    for (int block = 0; block < padded; block += kBlock) {
      for (int i = block; i < least(block + kBlock, length); ++i) {
        fetch(next_keys_, i);
        fetch(next_flags_, i);
        if (!slices.weights.data) encode_line(i);
        K *HWY_RESTRICT line = keys + i * kPitch;
        const u8 *HWY_RESTRICT flag = kept + i * kHostLanes;
        for (int w = 0; w < kHostLanes; ++w) {
          const Count is_kept = flag[w];
          all[w] += is_kept;
          beyond[w] += is_kept & Count(line[w] > last);
          line[w] |= K(is_kept - 1);
        }
      }
      LaneNetwork<K>{sorted + block * kPitch, kBlock, count}.sort_blocks(
          [from = keys + block * kPitch](auto *v, int, int w)
              HWY_ATTR { LaneNetwork<K>::load(v, from + w); });
    }
    for (int w = 0; w < kHostLanes; ++w) valid[w] = all[w] - beyond[w], missing[w] = beyond[w];
  }

  const Codec<K> codec_ = slices.input.codec;
  NextLines next_keys_, next_flags_;
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
