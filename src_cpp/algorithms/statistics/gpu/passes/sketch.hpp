// A slice's first count, kept as running sums of 16 bits. The robust statistics ask several
// questions of one slice, and this gives a narrow range for each answer without another pass.
#pragma once

#include "algorithms/select/scale.hpp"
#include "algorithms/statistics/reals.hpp"

namespace sel::statistics {

template <class M> struct Guess {
  Span<M> range; // it should hold both middle measures
  i64 most;      // about as many elements as it can have
};

// What is known of a sketch, besides its sums.
template <class Real> struct SketchScale {
  Scale<BitsOf<Real>> scale;
  Bounds<Real> ends; // the slice's least and greatest value
  int shift;         // a sum is a count divided by 2^shift
};

template <class Real> class Sketch {
public:
  using M = BitsOf<Real>;

  // sums[bin * step] is of the bins up to that one.
  SEL_FN Sketch(const SketchScale<Real> &known, const u16 *sums, int step, int bins)
      : known_(known), sums_(sums), step_(step), bins_(bins) {}

  // For the values within bounds.
  SEL_FN Guess<M> values(Bounds<Real> bounds) const {
    const Bounds<Real> ends = known_.ends.within(bounds);
    const int total = up_to(bins_ - 1);
    const Span<int> begin = ends.lower > known_.ends.lower ? below(ends.lower) : Span<int>{0, 0};
    const Span<int> end =
        ends.upper < known_.ends.upper ? below(ends.upper) : Span<int>{total, total};
    const auto bin_of = [&](int rank) SEL_INLINED {
      const int held = clamped(rank, 0, total - 1);
      return partition_point(bins_ - 1, [&](int bin) { return up_to(bin) <= held; });
    };
    const int first = bin_of((begin.low + end.low - 1) / 2 - slack()),
              last = bin_of((begin.high + end.high) / 2 + slack());
    const M low = greatest(known_.scale.keys_of_any(first).low, key_of(ends.lower));
    const M high = least(known_.scale.keys_of_any(last).high, key_of(ends.upper));
    return {{low, greatest(low, high)}, elements(up_to(last) - before(first))};
  }

  // For the distances of `count` values within bounds. Each end of the range is found a bit at a
  // time, but for the last bits of a Real, which the bins cannot tell.
  SEL_FN Guess<M> distances(Bounds<Real> bounds, Real centre, i64 count) const {
    constexpr M kLastBit = M(1) << (fraction_bits(kTypeOf<Real>) - 9);
    constexpr M kInfinity = M(infinity_bits(kTypeOf<Real>));
    // At least and at most so many values lie within a distance.
    const auto within = [&](M bits) SEL_INLINED {
      const Real distance = from_bits<Real>(least(bits, kInfinity));
      const Bounds<Real> ends = bounds.within({centre - distance, centre + distance});
      const Span<int> begin = below(ends.lower), end = below(ends.upper);
      return Span<int>{end.low - begin.high - slack(), end.high - begin.low + slack()};
    };
    const int low_rank = int((count - 1) / 2 >> known_.shift),
              high_rank = int(count / 2 >> known_.shift);
    M low = 0, high = 0;
#pragma unroll 1
    for (M bit = kSignBit<M> / 2; bit >= kLastBit; bit /= 2) {
      if (within(low + bit).high <= low_rank) low += bit;
      if (within(high + bit).low <= high_rank) high += bit;
    }
    low = least(low, kInfinity), high = clamped(M(high + kLastBit), low, kInfinity);
    return {{key_of(from_bits<Real>(low)), key_of(from_bits<Real>(high))},
            elements(within(high).high - greatest(within(low).low, 0))};
  }

private:
  SEL_FN int up_to(int bin) const { return sums_[bin * step_]; }
  SEL_FN int before(int bin) const { return bin > 0 ? up_to(bin - 1) : 0; }
  SEL_FN int slack() const { return known_.shift > 0; } // for what the sums have lost
  SEL_FN i64 elements(int sum) const { return i64(sum + slack()) << known_.shift; }

  // At least and at most so many values lie below x.
  SEL_FN Span<int> below(Real x) const {
    const int bin = int(known_.scale.bin(key_of(x)));
    return {before(bin), up_to(bin)};
  }

  const SketchScale<Real> &known_;
  const u16 *sums_;
  int step_, bins_;
};

} // namespace sel::statistics
