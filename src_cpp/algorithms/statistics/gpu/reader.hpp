// A group makes one pass over a stretch of a slice.
#pragma once

#include "algorithms/statistics/gpu/survivors.hpp"
#include "algorithms/statistics/pass.hpp"
#include "primitives/gpu/histogram.hpp"

namespace sel::statistics {

// In local memory: what each sub-group found. Only one item needs the sum of those.
template <class Real, bool HasMoments> struct GroupFindings {
  Findings<Real> of_sub_groups[kSubGroups];
  TeamLocal unused; // a team of one sub-group needs no local memory

  // It ends with a barrier.
  template <class G> SEL_DEVICE void gather(G &g, const Findings<Real> &own) {
    Team<G> lanes(g, unused, kSubGroup);
    Findings<Real> found{lanes.min(own.least),
                         lanes.max(own.greatest),
                         lanes.max(own.heaviest),
                         lanes.max(own.outside),
                         {0, 0}};
    if constexpr (HasMoments)
      found.moments = {lanes.real_sum(own.moments.sum), lanes.real_sum(own.moments.squares)};
    if (g.lane() == 0) of_sub_groups[g.sub_group()] = found;
    g.barrier();
  }

  SEL_DEVICE Findings<Real> merged() const {
    Findings<Real> all = of_sub_groups[0];
#pragma unroll 1
    for (int s = 1; s < kSubGroups; ++s) all.merge(of_sub_groups[s]);
    return all;
  }
};

// An `in_range` for Reader::read.
struct IgnoreHits {
  template <class SlicePortion> SEL_FN void operator()(const SlicePortion &, u32) const {}
};

// Only quantiles have weights, and only spreads have Reals to compute with.
template <class G, class K, class Real, bool IsSpread> class Reader {
public:
  static constexpr int N = kPolicy.pass_items(sizeof(K));
  static constexpr int kTile = N * kGroup;

  SEL_DEVICE Reader(G &g, const Slices<K> &slices, const Slice &slice, Type type,
                    const Pass<K, Real> &pass, WideHistogram &histogram)
      : g_(g), slices_(slices), slice_(slice), reals_{type, slices.input.codec}, pass_(pass),
        histogram_(histogram) {}

  // Takes every `parts`-th tile. It gives what this item found, and adds to the histogram. In a
  // pass over keys, `in_range(share, bits)` is told of those that it counts.
  template <class InRange> SEL_DEVICE Findings<Real> read(int part, int parts, InRange in_range) {
    first_ = i64(part) * kTile, step_ = i64(parts) * kTile;
    if (pass_.measure == Measure::key) {
      const auto copy = [](const SlicePortion<K, N> &share, K(&keys)[N]) SEL_INLINED {
        repeat(Unrolled<N>{}, [&](int j) { keys[j] = share.keys[j]; });
        return share.kept;
      };
      return tally<K>(copy, in_range);
    }
    if constexpr (IsSpread) {
      if (pass_.measure == Measure::moments) return sum();
      using Bits = BitsOf<Real>;
      const auto measure = [&](const SlicePortion<K, N> &share, Bits(&distances)[N]) SEL_INLINED {
        const Centre<Real> centre = pass_.centre;
#pragma unroll
        for (int j = 0; j < N; ++j)
          distances[j] = std::bit_cast<Bits>(absolute(centre.deviation(reals_.of(share.keys[j]))));
        return inside(share);
      };
      return tally<Bits>(measure, IgnoreHits{});
    } else {
      return tally_places();
    }
  }

  // The same from the `listed` survivors of an earlier pass.
  SEL_DEVICE Findings<Real> read(const Survivors<K> &survivors, u32 listed) {
    ItemFindings<u64> tally = start<u64>();
    for (u32 slot = g_.id(); slot < listed; slot += kGroup) {
      const K key = survivors.keys[slot];
      const i64 index = survivors.indices[slot];
      if (pass_.window.holds(key))
        count_alone(tally, pass_.measure == Measure::key ? key : place_measure(index), index);
    }
    return finish(tally);
  }

private:
  // The weights that an item holds at a time.
  static constexpr int kWeighed = least(N, kPolicy.weighed_items(8));

  // What an item has found so far, among measures of type M.
  template <class M> struct ItemFindings {
    M low, span, least_from, greatest_up_to;
    int shift;
    M lowest = kMaxKey<M>, highest = 0;
    u64 heaviest = 0, outside = 0;

    SEL_DEVICE int bin(M measure) const { return int(M(measure - low) >> shift); }
    SEL_DEVICE void note(M measure, bool counts) {
      lowest = counts && measure >= least_from ? least(lowest, measure) : lowest;
      highest = counts && measure <= greatest_up_to ? greatest(highest, measure) : highest;
    }
  };

  template <class Visit> SEL_DEVICE void for_each_share(Visit visit) {
    for (i64 start = first_; start < slice_.length; start += step_)
      visit(SlicePortion<K, N>(slices_, slice_, start, afresh(g_.id(), u32(start) & 1), kGroup));
  }

  // A bit for each kept element in the window.
  SEL_DEVICE u32 inside(const SlicePortion<K, N> &share) const {
    return share.such_that([window = pass_.window](K key) { return window.holds(key); });
  }

  template <class M> SEL_DEVICE ItemFindings<M> start() const {
    return {M(pass_.low), M(pass_.high - pass_.low), M(pass_.least_from), M(pass_.greatest_up_to),
            pass_.shift};
  }

  template <class M> static SEL_DEVICE Findings<Real> finish(const ItemFindings<M> &tally) {
    return {tally.lowest, tally.highest, tally.heaviest, tally.outside, {0, 0}};
  }

  template <class M> SEL_DEVICE void count(ItemFindings<M> &tally, M measure, u64 mass) {
    histogram_.add(g_, tally.bin(measure), mass);
    tally.note(measure, true);
  }

  // `measure(share, measures)` fills them in, and says which elements take part.
  template <class M, class MeasureAll, class InRange>
  SEL_DEVICE Findings<Real> tally(MeasureAll measure, InRange in_range) {
    ItemFindings<M> tally = start<M>();
    for_each_share([&](const SlicePortion<K, N> &share) SEL_INLINED {
      M measures[N];
      const u32 taking_part = measure(share, measures);
      const u32 hits =
          taking_part & mask_of(measures, [&](M m) { return M(m - tally.low) <= tally.span; });
      in_range(share, hits);
      if (IsSpread || !slices_.weights.data) {
        tally.outside |= share.kept != hits;
        if (hits == 0) return;
#pragma unroll
        for (int j = 0; j < N; ++j) {
          if (hits >> j & 1) count(tally, measures[j], 1);
        }
      } else if (slices_.weights.type == Type::Float32) {
        count_weighed<u32>(tally, share, measures, hits,
                           WeightCodec::Float32Masses(pass_.weight_shift));
      } else {
        count_weighed<u64>(tally, share, measures, hits,
                           [&, shift = pass_.weight_shift](u64 magnitude) {
                             return slices_.weights.codec.mass(magnitude, shift);
                           });
      }
    });
    return finish(tally);
  }

  template <class Word, class M, class MassOf>
  SEL_DEVICE void count_weighed(ItemFindings<M> &tally, const SlicePortion<K, N> &share,
                                const M (&measures)[N], u32 hits, MassOf mass_of) {
    const u32 wanted = pass_.weighs_all ? share.kept : hits;
    if (wanted == 0) return;
    Word heaviest = 0, outside = 0;
#pragma unroll
    for (int from = 0; from < N; from += kWeighed) {
      Word magnitudes[kWeighed];
      share.weigh(wanted, from, magnitudes);
      if (pass_.only_totals) {
        u64 total = 0;
#pragma unroll
        for (int j = 0; j < kWeighed; ++j)
          total += hits >> (from + j) & 1 && magnitudes[j] != 0 ? mass_of(magnitudes[j]) : 0;
        histogram_.add(g_, g_.lane(), total);
        continue;
      }
      // No branch and no wait lies between the additions. An element that does not count adds zero.
      int bins[kWeighed];
      u32 carries[kWeighed];
#pragma unroll
      for (int j = 0; j < kWeighed; ++j) {
        const M measure = measures[from + j];
        const Word magnitude = hits >> (from + j) & 1 ? magnitudes[j] : 0;
        outside = greatest(outside, Word(magnitudes[j] - magnitude));
        heaviest = greatest(heaviest, magnitude);
        const bool counts = magnitude != 0;
        bins[j] = counts ? tally.bin(measure) : g_.id();
        const u64 mass = mass_of(magnitude);
        carries[j] = histogram_.add_low(g_, bins[j], counts ? mass : 0);
        tally.note(measure, counts);
      }
#pragma unroll
      for (int j = 0; j < kWeighed; ++j) histogram_.add_high(g_, bins[j], carries[j]);
    }
    tally.heaviest = greatest<u64>(tally.heaviest, heaviest);
    tally.outside = greatest<u64>(tally.outside, outside);
  }

  SEL_DEVICE u64 place_measure(i64 index) const {
    return pass_.measure == Measure::bits ? slices_.raw(slice_, index) : u64(index);
  }

  SEL_DEVICE void count_alone(ItemFindings<u64> &tally, u64 measure, i64 index) {
    if (measure - tally.low > tally.span) return;
    const Weights &weights = slices_.weights;
    const u64 mass = weights.data ? weights.codec.mass(weights.magnitude(slice_.weights, index),
                                                       pass_.weight_shift)
                                  : 1;
    if (mass != 0) count(tally, measure, mass);
  }

  // Indices, or the bits that lie there. The window is one key, so they are taken one at a time.
  SEL_DEVICE Findings<Real> tally_places() {
    ItemFindings<u64> tally = start<u64>();
    for_each_share([&](const SlicePortion<K, N> &share) SEL_INLINED {
      for (u32 rest = inside(share); rest != 0; rest &= rest - 1) {
        const i64 index = share.index(lowest_bit(rest));
        count_alone(tally, place_measure(index), index);
      }
    });
    return finish(tally);
  }

  // An item may add thousands of tiles' sums, so it carries what each addition loses, as Kahan did.
  SEL_DEVICE Findings<Real> sum() {
    const Frame<Real> frame = pass_.frame;
    const auto add = [](Real &total, Real &lost, Real term) {
      const Real corrected = term + lost, before = total;
      total += corrected;
      lost = corrected - (total - before);
    };
    Findings<Real> found = Findings<Real>::none();
    Moments<Real> lost{0, 0};
    for_each_share([&](const SlicePortion<K, N> &share) SEL_INLINED {
      const u32 summed = inside(share);
      Moments<Real> tile{0, 0};
#pragma unroll
      for (int j = 0; j < N; ++j) {
        if (summed >> j & 1) tile.add(frame.deviation(reals_.of(share.keys[j])));
      }
      add(found.moments.sum, lost.sum, tile.sum);
      add(found.moments.squares, lost.squares, tile.squares);
    });
    return found;
  }

  G &g_;
  const Slices<K> &slices_;
  const Slice slice_;
  const Reals<K, Real> reals_;
  const Pass<K, Real> &pass_;
  WideHistogram &histogram_;
  i64 first_, step_;
};

} // namespace sel::statistics
