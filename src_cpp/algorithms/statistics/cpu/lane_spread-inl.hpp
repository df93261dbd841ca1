// The robust statistics of a sorted tile. Most steps are loops over the lanes, which vectorise.
#if defined(SEL_STATISTICS_LANE_SPREAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_STATISTICS_LANE_SPREAD_INL
#undef SEL_STATISTICS_LANE_SPREAD_INL
#else
#define SEL_STATISTICS_LANE_SPREAD_INL
#endif

#include "algorithms/statistics/cpu/tile-inl.hpp"
#include "algorithms/statistics/spread.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// A tile of sorted values, and in each lane the stretch of them that is kept. It does not depend on
// the elements' type, so it is compiled only twice.
template <class Real> class LaneValues {
public:
  using Count = std::make_signed_t<BitsOf<Real>>; // as wide as a Real, to share its vectors
  static constexpr int kPitch = lane_pitch(sizeof(Real));

  alignas(64) Real low[kHostLanes], high[kHostLanes]; // the two middle values

  // `spare` is as large as the tile, or the tile itself if that is not needed after the distances.
  LaneValues(const Real *values, Real *spare, int length, int lanes,
             std::span<const BlockMerge> merges)
      : values_(values), spare_(spare), padded_(int(round_up(greatest(length, 1), kBlock))),
        length_(length), lanes_(lanes), merges_(merges) {}

  HWY_INLINE int count(int w) const { return int(end_[w] - begin_[w]); }

  template <class Valid> HWY_INLINE void keep_first(const Valid *valid) {
    for (int w = 0; w < kHostLanes; ++w) begin_[w] = 0, end_[w] = valid_[w] = Count(valid[w]);
  }

  // Keeps the valid values within each lane's bounds, and returns whether that changes any lane.
  HWY_NOINLINE bool keep_within(const Real *lower, const Real *upper) {
    Count below[kHostLanes] = {}, up_to[kHostLanes] = {}, changes = 0;
    for (int i = 0; i < length_; ++i) {
      const Real *line = values_ + i * kPitch;
      for (int w = 0; w < kHostLanes; ++w) {
        const bool is_valid = i < valid_[w];
        below[w] += is_valid & (line[w] < lower[w]), up_to[w] += is_valid & (line[w] <= upper[w]);
      }
    }
    for (int w = 0; w < kHostLanes; ++w) {
      const Count end = up_to[w], begin = least(below[w], end);
      changes |= w < lanes_ ? (begin ^ begin_[w]) | (end ^ end_[w]) : 0;
      begin_[w] = begin, end_[w] = end;
    }
    return changes != 0;
  }

  HWY_INLINE void find_middles() { middles_of(values_, begin_, low, high); }

  HWY_INLINE void find_ends(Real *least_values, Real *greatest_values) const {
    fetch(values_, least_values, [&](int w) { return least<Count>(begin_[w], padded_ - 1); });
    fetch(values_, greatest_values, [&](int w) { return greatest<Count>(end_[w] - 1, 0); });
  }

  // They are added a block of lines at a time, which keeps their rounding errors small.
  HWY_NOINLINE void find_moments(const Real *scales, const Real *origins, Real *HWY_RESTRICT sums,
                                 Real *HWY_RESTRICT squares) const {
    const Tag<Real> d;
    const Tag<Count> dc;
    for (int w = 0; w < kHostLanes; w += hn::Lanes(d)) {
      const auto scale = hn::LoadU(d, scales + w), origin = hn::LoadU(d, origins + w);
      const auto begin = hn::LoadU(dc, begin_ + w), end = hn::LoadU(dc, end_ + w);
      auto sum = hn::Zero(d), square = hn::Zero(d);
      for (int first = 0; first < padded_; first += kBlock) {
        auto block_sum = hn::Zero(d), block_square = hn::Zero(d);
#pragma unroll
        for (int i = first; i < first + kBlock; ++i) {
          const auto is_kept =
              hn::AndNot(hn::Lt(hn::Set(dc, i), begin), hn::Lt(hn::Set(dc, i), end));
          const auto scaled = hn::Mul(hn::LoadU(d, values_ + i * kPitch + w), scale);
          const auto deviation =
              hn::IfThenElseZero(hn::RebindMask(d, is_kept), hn::Sub(scaled, origin));
          block_sum = hn::Add(block_sum, deviation);
          block_square = hn::Add(block_square, hn::Mul(deviation, deviation));
        }
        sum = hn::Add(sum, block_sum), square = hn::Add(square, block_square);
      }
      hn::StoreU(sum, d, sums + w), hn::StoreU(square, d, squares + w);
    }
  }

  // From the centres origins + offsets. The distances go through the network again, which is faster
  // than a search in each lane.
  HWY_NOINLINE void find_median_distances(const Real *origins, const Real *offsets,
                                          Real *HWY_RESTRICT medians) const {
    for (int i = 0; i < padded_; ++i) {
      Real line[kHostLanes];
      for (int w = 0; w < kHostLanes; ++w) {
        const statistics::Centre<Real> centre{origins[w], offsets[w]};
        const Real distance = statistics::absolute(centre.deviation(values_[i * kPitch + w]));
        const bool counts = (i >= begin_[w]) & (i < end_[w]) & (distance == distance);
        line[w] = counts ? distance : statistics::infinity<Real>();
      }
      std::copy_n(line, kHostLanes, spare_ + i * kPitch);
    }
    const LaneNetwork<Real> network{spare_, padded_, lanes_};
    network.sort_blocks();
    network.merge_blocks(merges_, length_ / 2 + 1);
    const Count none[kHostLanes] = {};
    Real lower[kHostLanes], upper[kHostLanes];
    middles_of(spare_, none, lower, upper);
    for (int w = 0; w < kHostLanes; ++w)
      medians[w] = statistics::Middle<Real>{lower[w], upper[w]}.median();
  }

private:
  template <class Line> static HWY_INLINE void fetch(const Real *tile, Real *to, Line line) {
    int places[kHostLanes];
    for (int w = 0; w < kHostLanes; ++w) places[w] = int(line(w)) * kPitch + w;
#pragma clang loop vectorize(disable) unroll_count(8)
    for (int w = 0; w < kHostLanes; ++w) to[w] = tile[places[w]];
  }

  // Of as many values as are kept, from `first` on.
  HWY_INLINE void middles_of(const Real *tile, const Count *first, Real *lower, Real *upper) const {
    const auto line = [&](int w, int rank) { return count(w) > 0 ? first[w] + (rank >> 1) : 0; };
    fetch(tile, lower, [&](int w) { return line(w, count(w) - 1); });
    fetch(tile, upper, [&](int w) { return line(w, count(w)); });
  }

  const Real *values_;
  Real *spare_;
  const int padded_, length_, lanes_;
  const std::span<const BlockMerge> merges_;
  alignas(64) Count begin_[kHostLanes], end_[kHostLanes], valid_[kHostLanes];
};

// All lanes make the same rounds. In one that has settled, further rounds change nothing.
template <class K, class Real> class LaneClipping {
public:
  LaneClipping(const statistics::SpreadEpilogue<K, Real> &spread, LaneValues<Real> &values)
      : spread_(spread), values_(values) {
    std::fill_n(last_lower_, kHostLanes, statistics::nan<Real>());
    std::fill_n(last_upper_, kHostLanes, statistics::nan<Real>());
    keep_within_last(true);
    measure();
    for (int round = 1, is_final = false; !is_final; ++round) {
      // Unless the bounds only tighten, the last may take back what earlier ones clipped.
      is_final = !find_bounds() || round == spread.rounds;
      if (keep_within_last(is_final)) measure();
    }
  }

  HWY_INLINE void write(int w, i64 out) const {
    spread_.write_clipped(out, kept(w), {last_lower_[w], last_upper_[w]});
  }

private:
  using Bounds = statistics::Bounds<Real>;

  HWY_INLINE statistics::Kept<Real> kept(int w) const {
    return {values_.count(w),
            {values_.low[w], values_.high[w]},
            {scales_[w], unscales_[w], origins_[w]},
            {sums_[w], squares_[w]}};
  }

  // Returns whether that changes any lane.
  HWY_INLINE bool keep_within_last(bool starts_anew) {
    if (starts_anew) {
      std::fill_n(lower_, kHostLanes, Bounds::finite().lower);
      std::fill_n(upper_, kHostLanes, Bounds::finite().upper);
    }
    for (int w = 0; w < kHostLanes; ++w) {
      const Bounds both = Bounds{lower_[w], upper_[w]}.within({last_lower_[w], last_upper_[w]});
      lower_[w] = both.lower, upper_[w] = both.upper;
    }
    return values_.keep_within(lower_, upper_);
  }

  HWY_NOINLINE void measure() {
    values_.find_middles();
    values_.find_ends(least_, greatest_);
    Real middles[kHostLanes];
    std::copy_n(values_.low, kHostLanes, middles);
    for (int w = 0; w < kHostLanes; ++w) {
      const auto frame = statistics::Frame<Real>::of(least_[w], middles[w], greatest_[w]);
      scales_[w] = frame.scale, unscales_[w] = frame.unscale, origins_[w] = frame.origin;
    }
    values_.find_moments(scales_, origins_, sums_, squares_);
  }

  // Returns whether they clip anything. A lane that has nothing left keeps its bounds.
  HWY_NOINLINE bool find_bounds() {
    const statistics::SpreadEpilogue<K, Real> spread = spread_; // the stores cannot alias a copy
    Real distances[kHostLanes] = {}, lower[kHostLanes], upper[kHostLanes];
    if (spread.by_mad) {
      Real offsets[kHostLanes];
      for (int w = 0; w < kHostLanes; ++w) offsets[w] = kept(w).median().offset;
      values_.find_median_distances(values_.low, offsets, distances);
    }
    int clipped = 0;
    for (int w = 0; w < kHostLanes; ++w) {
      const Bounds last{last_lower_[w], last_upper_[w]};
      const Bounds next = spread.bounds(kept(w), distances[w], last);
      const bool has_values = values_.count(w) > 0;
      lower[w] = has_values ? next.lower : last.lower;
      upper[w] = has_values ? next.upper : last.upper;
      clipped |= has_values & ((least_[w] < next.lower) | (greatest_[w] > next.upper));
    }
    std::copy_n(lower, kHostLanes, last_lower_);
    std::copy_n(upper, kHostLanes, last_upper_);
    return clipped != 0;
  }

  const statistics::SpreadEpilogue<K, Real> &spread_;
  LaneValues<Real> &values_;
  Real lower_[kHostLanes], upper_[kHostLanes];           // the bounds of what is kept
  Real last_lower_[kHostLanes], last_upper_[kHostLanes]; // those that the last round gave
  Real least_[kHostLanes], greatest_[kHostLanes];
  Real scales_[kHostLanes], unscales_[kHostLanes], origins_[kHostLanes];
  Real sums_[kHostLanes], squares_[kHostLanes];
};

template <class K, class Real>
void write_deviations(const statistics::SpreadEpilogue<K, Real> spread, const SliceTile<K> &tile,
                      LaneValues<Real> &values) {
  const Real no_offsets[kHostLanes] = {};
  Real centres[kHostLanes], deviations[kHostLanes];
  values.find_middles();
  for (int w = 0; w < kHostLanes; ++w)
    centres[w] = statistics::Middle<Real>{values.low[w], values.high[w]}.median();
  values.find_median_distances(centres, no_offsets, deviations);
  for (int w = 0; w < kHostLanes; ++w) {
    const bool is_finite = statistics::absolute(centres[w]) < statistics::infinity<Real>();
    deviations[w] = is_finite && values.count(w) > 0 ? deviations[w] : statistics::nan<Real>();
  }
  tile.for_each_lane([&](int w, Origin at) { spread.write_deviation(at.out, deviations[w]); });
}

template <class K, class Real>
void write_tile(const statistics::SpreadEpilogue<K, Real> &spread, SliceTile<K> &tile) {
  tile.read_and_sort(true, tile.length);
  Real *reals = static_cast<Real *>(tile.space.wide);
  for (int i = 0; i < tile.padded; ++i) {
    to_reals(spread.reals, tile.sorted + i * tile.kPitch, reals + i * LaneValues<Real>::kPitch,
             kHostLanes);
  }
  LaneValues<Real> values(reals, spread.clips ? static_cast<Real *>(tile.space.spare) : reals,
                          tile.length, tile.count, tile.merges);
  // Lanes past the tile's rows have anything, so they count as empty.
  std::fill(tile.valid + tile.count, tile.valid + kHostLanes, 0);
  values.keep_first(tile.valid);
  if (!spread.clips) return write_deviations(spread, tile, values);
  const LaneClipping<K, Real> clipping(spread, values);
  tile.for_each_lane([&](int w, Origin at) HWY_ATTR { clipping.write(w, at.out); });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
