// A group makes one pass over a stretch of a slice.
#pragma once

#include "strategies/summary/pass.hpp"
#include "strategies/summary/share.hpp"

namespace sel::summary {

// Masses of 64 bits, in halves that 32-bit atomics can add to.
struct Histogram {
  u32 low[kSelectBins];
  u32 high[kSelectBins];

  SEL_FN u64 operator[](i64 bin) const { return u64(high[bin]) << 32 | low[bin]; }
  SEL_FN void set(int bin, u64 mass) { low[bin] = u32(mass), high[bin] = u32(mass >> 32); }

  template <class G> SEL_DEVICE void add(G &g, int bin, u64 mass) {
    const u32 before = g.local_add(&low[bin], u32(mass));
    const u32 carried = u32(mass >> 32) + (before + u32(mass) < before);
    if (carried != 0) g.local_add(&high[bin], carried);
  }
};

// What all of a team's members found.
template <class G, class Real>
SEL_DEVICE Findings<Real> merged(Team<G> &team, const Findings<Real> &own) {
  return {team.min(own.least),
          team.max(own.greatest),
          team.max(own.heaviest),
          team.max(own.outside),
          {team.real_sum(own.moments.sum), team.real_sum(own.moments.squares)}};
}

// Only quantiles have weights, and only spreads have Reals to compute with.
template <class G, class K, class Real, bool IsSpread> class Reader {
public:
  static constexpr int N = kPolicy.passing_items(sizeof(K));
  static constexpr int kTile = N * kGroup;

  SEL_DEVICE Reader(G &g, const Slices<K> &slices, const Slice &slice, Type type,
                    const Pass<K, Real> &pass, Histogram &histogram)
      : g_(g), slices_(slices), slice_(slice), reals_{type, slices.input.codec}, pass_(pass),
        histogram_(histogram) {}

  // Takes every `parts`-th tile. It gives what this item found, and adds to the histogram.
  SEL_DEVICE Findings<Real> read(int part, int parts) {
    first_ = i64(part) * kTile, step_ = i64(parts) * kTile;
    if (pass_.measure == Measure::key) {
      return tally<K>([](const Share<K, N> &share, K(&keys)[N]) SEL_INLINED {
        repeat(Unrolled<N>{}, [&](int j) { keys[j] = share.keys[j]; });
        return share.kept;
      });
    }
    if constexpr (IsSpread) {
      if (pass_.measure == Measure::moments) return sum();
      using Bits = BitsOf<Real>;
      return tally<Bits>([&](const Share<K, N> &share, Bits(&distances)[N]) SEL_INLINED {
        const Centre<Real> centre = pass_.centre;
#pragma unroll
        for (int j = 0; j < N; ++j)
          distances[j] = std::bit_cast<Bits>(absolute(centre.deviation(reals_.of(share.keys[j]))));
        return inside(share);
      });
    } else {
      return tally_places();
    }
  }

private:
  // The weights that an item holds at a time.
  static constexpr int kWeighed = least(N, kPolicy.weighed_items(8));

  // What an item has found so far, among measures of type M.
  template <class M> struct Tally {
    M low, span, least_from, greatest_up_to;
    int shift;
    M lowest = kMaxKey<M>, highest = 0;
    u64 heaviest = 0, outside = 0;
  };

  template <class Visit> SEL_DEVICE void for_each_share(Visit visit) {
    for (i64 start = first_; start < slice_.length; start += step_)
      visit(Share<K, N>(slices_, slice_, start, afresh(g_.id(), u32(start) & 1), kGroup));
  }

  // A bit for each kept element in the window.
  SEL_DEVICE u32 inside(const Share<K, N> &share) const {
    return share.such_that([window = pass_.window](K key) { return window.holds(key); });
  }

  template <class M> SEL_DEVICE Tally<M> start() const {
    return {M(pass_.low), M(pass_.high - pass_.low), M(pass_.least_from), M(pass_.greatest_up_to),
            pass_.shift};
  }

  template <class M> static SEL_DEVICE Findings<Real> finish(const Tally<M> &tally) {
    return {tally.lowest, tally.highest, tally.heaviest, tally.outside, {0, 0}};
  }

  template <class M> SEL_DEVICE void count(Tally<M> &tally, M measure, u64 mass) {
    histogram_.add(g_, int(M(measure - tally.low) >> tally.shift), mass);
    if (measure >= tally.least_from) tally.lowest = least(tally.lowest, measure);
    if (measure <= tally.greatest_up_to) tally.highest = greatest(tally.highest, measure);
  }

  // `measure(share, measures)` fills them in, and says which elements take part.
  template <class M, class MeasureAll> SEL_DEVICE Findings<Real> tally(MeasureAll measure) {
    Tally<M> tally = start<M>();
    for_each_share([&](const Share<K, N> &share) SEL_INLINED {
      M measures[N];
      const u32 taking_part = measure(share, measures);
      const u32 hits =
          taking_part & mask_of(measures, [&](M m) { return M(m - tally.low) <= tally.span; });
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
  SEL_DEVICE void count_weighed(Tally<M> &tally, const Share<K, N> &share, const M (&measures)[N],
                                u32 hits, MassOf mass_of) {
    const u32 wanted = pass_.weighs_all ? share.kept : hits;
    if (wanted == 0) return;
    Word heaviest = 0, outside = 0;
#pragma unroll
    for (int from = 0; from < N; from += kWeighed) {
      Word magnitudes[kWeighed];
      share.weigh(wanted, from, magnitudes);
#pragma unroll
      for (int j = 0; j < kWeighed; ++j) {
        const Word magnitude = magnitudes[j];
        if (!(hits >> (from + j) & 1)) {
          outside = greatest(outside, magnitude);
        } else if (magnitude != 0) {
          heaviest = greatest(heaviest, magnitude);
          count(tally, measures[from + j], mass_of(magnitude));
        }
      }
    }
    tally.heaviest = greatest<u64>(tally.heaviest, heaviest);
    tally.outside = greatest<u64>(tally.outside, outside);
  }

  // Indices, or the bits that lie there. The window is one key, so they are taken one at a time.
  SEL_DEVICE Findings<Real> tally_places() {
    const Weights &weights = slices_.weights;
    Tally<u64> tally = start<u64>();
    for_each_share([&](const Share<K, N> &share) SEL_INLINED {
      for (u32 rest = inside(share); rest != 0; rest &= rest - 1) {
        const i64 index = share.index(lowest_bit(rest));
        const u64 measure =
            pass_.measure == Measure::bits ? slices_.raw(slice_, index) : u64(index);
        if (measure - tally.low > tally.span) continue;
        const u64 mass = weights.data ? weights.codec.mass(weights.magnitude(slice_.weights, index),
                                                           pass_.weight_shift)
                                      : 1;
        if (mass != 0) count(tally, measure, mass);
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
    for_each_share([&](const Share<K, N> &share) SEL_INLINED {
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
  const Slice &slice_;
  const Reals<K, Real> reals_;
  const Pass<K, Real> &pass_;
  Histogram &histogram_;
  i64 first_, step_;
};

} // namespace sel::summary
