// quantiles.hpp for a whole tile. Most steps are loops over the lanes, which
// vectorise.
#if defined(SEL_STATISTICS_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_STATISTICS_LANES_INL
#undef SEL_STATISTICS_LANES_INL
#else
#define SEL_STATISTICS_LANES_INL
#endif

#include "algorithms/statistics/cpu/tile-inl.hpp"
#include "algorithms/statistics/quantiles.hpp"
#include "primitives/cpu/blend-inl.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Sums of each lane's masses, and the searches that are made of them.
template <class K> struct LaneMasses {
  const SliceTile<K> &tile;

  // Of the elements whose keys are at most the lane's bound.
  HWY_NOINLINE void up_to(const K *bounds, i64 *sums) const {
    u64 own[kHostLanes] = {};
    for (int i = 0; i < tile.length; ++i) {
      const K *keys = tile.keys + i * tile.kPitch;
      const u64 *masses = tile.masses + i * tile.kMassPitch;
      for (int w = 0; w < kHostLanes; ++w) own[w] += masses[w] & (0 - u64(keys[w] <= bounds[w]));
    }
    std::copy_n(own, kHostLanes, sums);
  }

  // A search of the sorted keys, in step.
  void keys_at(const i64 *ranks, K *keys) const {
    int places[kHostLanes] = {};
    i64 sums[kHostLanes];
    const auto fetch = [&](int ahead) {
      for (int w = 0; w < kHostLanes; ++w)
        keys[w] = tile.sorted[(places[w] + ahead) * tile.kPitch + w];
    };
    for (int left = tile.length; left > 1; left -= left / 2) {
      fetch(left / 2 - 1);
      up_to(keys, sums);
      for (int w = 0; w < kHostLanes; ++w) places[w] += sums[w] <= ranks[w] ? left / 2 : 0;
    }
    fetch(0);
  }

  // Where in its slice each lane's element of that key and rank is. See statistics::kFirstTie.
  HWY_NOINLINE void places_of(const K *wanted, const i64 *ranks, i64 *places) const {
    K lesser[kHostLanes];
    i64 ties[kHostLanes], found[kHostLanes] = {};
    for (int w = 0; w < kHostLanes; ++w) lesser[w] = K(wanted[w] - 1);
    up_to(lesser, ties);
    for (int w = 0; w < kHostLanes; ++w)
      ties[w] = ranks[w] == statistics::kFirstTie ? 0 : ranks[w] - (wanted[w] == 0 ? 0 : ties[w]);
    for (int i = 0; i < tile.length; ++i) {
      const K *keys = tile.keys + i * tile.kPitch;
      const u64 *masses = tile.masses + i * tile.kMassPitch;
      for (int w = 0; w < kHostLanes; ++w) {
        found[w] = ties[w] >= 0 ? i : found[w];
        ties[w] -= masses[w] & (0 - u64(keys[w] == wanted[w]));
      }
    }
    std::copy_n(found, kHostLanes, places);
  }

  // For a tile without weights.
  HWY_NOINLINE void set_to_one() const {
    for (int i = 0; i < tile.length; ++i)
      std::copy_n(tile.kept + i * kHostLanes, kHostLanes, tile.masses + i * tile.kMassPitch);
  }
};

template <class K, class Real> class LaneQuantiles {
public:
  LaneQuantiles(const statistics::QuantileEpilogue<K, Real> &quantiles, SliceTile<K> &tile)
      : quantiles_(quantiles), tile_(tile), masses_{tile}, results_(tile),
        weighs_(tile.slices.weights.data) {
    tile.read_and_sort(quantiles.query.skip_missing,
                       weighs_ ? tile.length : int(quantiles.query.last_rank(tile.length)));
    if (weighs_) {
      K last[kHostLanes];
      std::fill_n(last, kHostLanes, tile.slices.last_valid_key());
      masses_.up_to(last, totals_);
    } else {
      std::copy_n(tile.valid, kHostLanes, totals_);
    }
    for (int w = 0; w < kHostLanes; ++w) {
      spoilt_[w] = quantiles.is_spoilt(tile.missing[w] != 0);
      has_odd_lanes_ |= spoilt_[w] | (totals_[w] == 0);
    }
  }

  void write(int target) {
    find(target);
    if (quantiles_.interpolates()) {
      interpolate(target);
    } else {
      pick(target);
    }
    if (!has_odd_lanes_) return;
    tile_.for_each_lane([&](int w, Origin at) {
      if (totals_[w] == 0 && !spoilt_[w]) quantiles_.write_empty(at.out + tile_.group_out, target);
    });
  }

private:
  // Sets the ranks, and the operands of the blends.
  HWY_INLINE void find(int target) {
    const statistics::QuantileEpilogue<K, Real> quantiles =
        quantiles_; // the stores cannot alias a copy
    i64 high_ranks[kHostLanes];
    // Without weights the totals are few, so each one's position is worked out once.
    const auto [fewest, most] = Ends<i64>{totals_[0], totals_[0]}.with(totals_, kHostLanes);
    const bool are_few = most - fewest < kHostLanes;
    Position positions[kHostLanes];
    for (int i = 0; i < (are_few ? most - fewest + 1 : kHostLanes); ++i)
      positions[i] = quantiles.position(target, are_few ? fewest + i : totals_[i]);
#pragma clang loop vectorize(disable) unroll_count(4)
    for (int w = 0; w < kHostLanes; ++w) {
      const Position &at = positions[are_few ? totals_[w] - fewest : w];
      ranks_[w] = at.low, high_ranks[w] = at.high;
      blends_.weights[w] = weight_from_bits<Real>(at.weight);
    }
    if (!weighs_) {
      const K *sorted = tile_.sorted;
      for (int w = 0; w < kHostLanes; ++w) {
        blends_.low[w] = sorted[ranks_[w] * tile_.kPitch + w];
        blends_.high[w] = sorted[high_ranks[w] * tile_.kPitch + w];
      }
    } else {
      masses_.keys_at(ranks_, blends_.low);
      if (quantiles.interpolates()) find_next(high_ranks);
    }
    for (int w = 0; has_odd_lanes_ && w < kHostLanes; ++w) {
      if (spoilt_[w])
        blends_.low[w] = blends_.high[w] = kMaxKey<K>, ranks_[w] = statistics::kFirstTie;
    }
  }

  // With weights, the next rank is seldom that of another key.
  void find_next(const i64 *high_ranks) {
    i64 sums[kHostLanes];
    masses_.up_to(blends_.low, sums);
    bool any_differs = false;
    for (int w = 0; w < tile_.count; ++w) any_differs |= sums[w] <= high_ranks[w];
    if (any_differs) return masses_.keys_at(high_ranks, blends_.high);
    std::copy_n(blends_.low, kHostLanes, blends_.high);
  }

  void interpolate(int target) {
    results_.write(blends_, quantiles_.blender, tile_.group_out + target * quantiles_.target_step);
    if (!quantiles_.empty) return;
    tile_.for_each_lane(
        [&](int, Origin at) { quantiles_.empty[at.out + tile_.group_out] = false; });
  }

  void pick(int target) {
    const statistics::QuantileEpilogue<K, Real> quantiles = quantiles_;
    const Slices<K> &slices = tile_.slices;
    const K *keys = blends_.low;
    const auto reads = [&](int w) {
      return quantiles.needs_index(keys[w]) & (totals_[w] > 0 || spoilt_[w]);
    };
    bool any_reads = false;
    for (int w = 0; w < tile_.count; ++w) any_reads |= reads(w);
    i64 places[kHostLanes];
    if (any_reads && !weighs_ && !quantiles.indices && quantiles.query.count > 1) {
      places_of_shared(places);
    } else if (any_reads) {
      if (!weighs_) masses_.set_to_one();
      masses_.places_of(keys, ranks_, places);
    }
    tile_.for_each_lane([&](int w, Origin at) {
      const i64 index = any_reads && reads(w) ? slices.index(tile_.segment, places[w]) : 0;
      const Row<K> row = slices.input.row(at);
      quantiles.write_pick(at.out + tile_.group_out, target, row.bits(keys[w], index), index);
    });
  }

  // As LaneMasses::places_of, for the lanes that pick a zero or their first NaN. Those elements are
  // listed once for all quantiles, in the room of the masses.
  HWY_NOINLINE void places_of_shared(i64 *places) {
    u64 *const listed = tile_.masses;
    for (int w = 0; !has_list_ && w < tile_.count; ++w) {
      const K shared = spoilt_[w] ? kMaxKey<K> : tile_.slices.input.codec.flip;
      int count = 0, lesser = 0;
      for (int i = 0; i < tile_.length; ++i) {
        const K key = tile_.keys[i * tile_.kPitch + w];
        listed[count * tile_.kMassPitch + w] = i;
        count += (key == shared) & tile_.kept[i * kHostLanes + w];
        lesser += key < shared;
      }
      below_shared_[w] = lesser;
    }
    has_list_ = true;
    for (int w = 0; w < tile_.count; ++w) {
      const i64 tie = clamped<i64>(ranks_[w] - below_shared_[w], 0, tile_.length - 1);
      places[w] = i64(listed[never_gathered(tie * tile_.kMassPitch + w)]);
    }
  }

  const statistics::QuantileEpilogue<K, Real> &quantiles_;
  const SliceTile<K> &tile_;
  const LaneMasses<K> masses_;
  const LaneResults results_;
  const bool weighs_;
  bool has_odd_lanes_ = false; // that are spoilt or empty
  bool has_list_ = false;
  int below_shared_[kHostLanes]; // the elements before those of that list, in sorted order
  u8 spoilt_[kHostLanes];
  i64 totals_[kHostLanes], ranks_[kHostLanes];
  Blends<K, Real> blends_;
};

template <class K, class Real>
void write_tile(const statistics::QuantileEpilogue<K, Real> &quantiles, SliceTile<K> &tile) {
  LaneQuantiles<K, Real> lanes(quantiles, tile);
  for (int target = 0; target < quantiles.query.count; ++target) lanes.write(target);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
