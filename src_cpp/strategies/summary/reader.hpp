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
    if (pass_.measure == Measure::key)
      return tally<K>([](const Share<K, N> &share, int j, bool) { return share.keys[j]; });
    if constexpr (IsSpread) {
      if (pass_.measure == Measure::moments) return sum();
      return tally<BitsOf<Real>>([&, centre = pass_.centre](const Share<K, N> &share, int j, bool) {
        return std::bit_cast<BitsOf<Real>>(absolute(centre.deviation(reals_.of(share.keys[j]))));
      });
    } else {
      if (pass_.measure == Measure::weight) return weigh();
      const bool takes_bits = pass_.measure == Measure::bits;
      return tally<u64>([&](const Share<K, N> &share, int j, bool takes_part) {
        if (!takes_part) return u64(0);
        return takes_bits ? u64(slices_.raw(slice_, share.index(j))) : u64(share.index(j));
      });
    }
  }

private:
  // Calls visit(share, inside), with a bit for each kept element in the window.
  template <class Visit> SEL_DEVICE void for_each_share(Visit visit) {
    const Window<K> window = pass_.window;
    for (i64 start = first_; start < slice_.length; start += step_) {
      const Share<K, N> share(slices_, slice_, start, g_.id(), kGroup);
      visit(share, share.such_that([&](K key) { return window.holds(key); }));
    }
  }

  template <class M, class MeasureOf> SEL_DEVICE Findings<Real> tally(MeasureOf measure_of) {
    const M low = M(pass_.low), span = M(pass_.high - pass_.low);
    const M least_from = M(pass_.least_from), greatest_up_to = M(pass_.greatest_up_to);
    const int shift = pass_.shift, weight_shift = pass_.weight_shift;
    M lowest = kMaxKey<M>, highest = 0;
    u32 outside = 0;
    for_each_share([&](const Share<K, N> &share, u32 inside) {
      outside |= share.kept & ~inside;
      M measures[N];
#pragma unroll
      for (int j = 0; j < N; ++j) measures[j] = measure_of(share, j, inside >> j & 1);
      const u32 hits =
          inside & mask_of(measures, [&](M measure) { return M(measure - low) <= span; });
      if (hits == 0) return;

      const auto count = [&](M measure, u64 mass) {
        histogram_.add(g_, int(M(measure - low) >> shift), mass);
        if (measure >= least_from) lowest = least(lowest, measure);
        if (measure <= greatest_up_to) highest = greatest(highest, measure);
      };
      if (!IsSpread && slices_.weights.data) {
        u64 magnitudes[N];
        share.weigh(hits, magnitudes);
#pragma unroll
        for (int j = 0; j < N; ++j) {
          if (magnitudes[j] != 0)
            count(measures[j], slices_.weights.codec.mass(magnitudes[j], weight_shift));
        }
      } else {
#pragma unroll
        for (int j = 0; j < N; ++j) {
          if (hits >> j & 1) count(measures[j], 1);
        }
      }
    });
    return {lowest, highest, outside != 0, {0, 0}};
  }

  SEL_DEVICE Findings<Real> weigh() {
    Findings<Real> found = Findings<Real>::none();
    for_each_share([&](const Share<K, N> &share, u32 inside) {
      u64 magnitudes[N];
      share.weigh(share.kept, magnitudes);
#pragma unroll
      for (int j = 0; j < N; ++j) {
        found.greatest = greatest(found.greatest, inside >> j & 1 ? magnitudes[j] : 0);
        found.outside = greatest(found.outside, inside >> j & 1 ? 0 : magnitudes[j]);
      }
    });
    return found;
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
    for_each_share([&](const Share<K, N> &share, u32 inside) {
      Moments<Real> tile{0, 0};
#pragma unroll
      for (int j = 0; j < N; ++j) {
        if (inside >> j & 1) tile.add(frame.deviation(reals_.of(share.keys[j])));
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
