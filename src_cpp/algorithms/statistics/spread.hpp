// The epilogue of op::Spread: the median absolute deviation, and sigma clipping.
//
// A strategy that has sorted a slice supplies its valid elements, through:
//
//   count()                      of them
//   value(rank)                  as a Real
//   moments(begin, end, frame)   of those ranks. All members of a team call it together
//   together(), writes()         as in core/epilogue.hpp
#pragma once

#include "algorithms/statistics/reals.hpp"
#include "algorithms/statistics/slices.hpp"

namespace sel::statistics {

// The ranks [begin, end) of a sorted slice.
template <class Real, class Sorted> struct RankRange {
  Sorted &sorted;
  int begin, end;

  SEL_FN int count() const { return end - begin; }
  SEL_FN Real operator[](int i) const { return sorted.value(begin + i); }
  SEL_FN Middle<Real> middle() const { return {(*this)[(count() - 1) / 2], (*this)[count() / 2]}; }

  // Most rounds move neither end, so each is looked at before it is searched for.
  SEL_FN void keep_within(Bounds<Real> bounds) {
    if (count() > 0 && (*this)[0] < bounds.lower)
      begin +=
          partition_point(count(), [&](int i) SEL_INLINED { return (*this)[i] < bounds.lower; });
    if (count() > 0 && (*this)[count() - 1] > bounds.upper)
      end = begin +
            partition_point(count(), [&](int i) SEL_INLINED { return (*this)[i] <= bounds.upper; });
  }

  // The nearer half of the elements are neighbours in the order, so a search finds their first.
  SEL_FN Real median_distance(Centre<Real> centre) const {
    const int n = count(), nearer = (n + 1) / 2;
    const auto deviation = [&](int i) SEL_INLINED { return centre.deviation((*this)[i]); };
    const int first = partition_point(
        n - nearer, [&](int i) SEL_INLINED { return -deviation(i) > deviation(i + nearer); });
    const Real low = greatest(absolute(deviation(first)), absolute(deviation(first + nearer - 1)));
    if (n % 2) return low;
    const Real before = first > 0 ? absolute(deviation(first - 1)) : infinity<Real>();
    const Real after = first + nearer < n ? absolute(deviation(first + nearer)) : infinity<Real>();
    return Middle<Real>{low, least(before, after)}.median();
  }
};

struct SpreadResults {
  void *mean, *median, *spread, *lower, *upper;
  i64 *count;
};

template <class K, class Real> struct SpreadEpilogue {
  // Makes the median absolute deviation of a normal distribution its standard deviation.
  static constexpr Real kNormalFactor = Real(1.482602218505602);

  Reals<K, Real> reals;
  SpreadResults results;
  Real factor, sigmas_below, sigmas_above;
  int rounds;
  bool clips, around_mean, by_mad, tightens;

  // They are rounded inwards, so that a Real is within them if it is within the exact ones.
  // `earlier` are those of the round before, or NaN.
  SEL_FN Bounds<Real> bounds(const Kept<Real> &kept, Real median_distance,
                             Bounds<Real> earlier) const {
    const Centre<Real> centre = around_mean ? kept.mean() : kept.median();
    const Real sigma = by_mad ? median_distance * kNormalFactor : kept.standard_deviation();
    const auto reach = [&](Real sigmas) {
      return sigmas == infinity<Real>() ? sigmas : sigmas * sigma;
    };
    const Real lower = sum_rounded_up(centre.origin, centre.offset - reach(sigmas_below));
    const Real upper = 0 - sum_rounded_up(-centre.origin, -centre.offset - reach(sigmas_above));
    const Bounds<Real> own{lower, upper};
    return tightens ? own.within(earlier) : own;
  }

  SEL_FN void write_deviation(i64 out, Real median_distance) const {
    const Real result = median_distance != median_distance ? nan<Real>() : median_distance * factor;
    if (sizeof(K) == 2 && sizeof(Real) == 4 && reals.codec.floating) {
      const bool half = reals.type == Type::Float16;
      static_cast<u16 *>(results.spread)[out] =
          narrowed(half && result > 65536 ? 65536.f : float(result), half);
    } else {
      static_cast<Real *>(results.spread)[out] = result;
    }
  }

  SEL_FN void write_clipped(i64 out, const Kept<Real> &kept, Bounds<Real> last) const {
    const auto put = [&](void *to, Real value) {
      static_cast<Real *>(to)[out] = kept.count > 0 ? value : nan<Real>();
    };
    const Centre<Real> mean = kept.mean();
    put(results.mean, mean.origin + mean.offset);
    put(results.median, kept.middle.median());
    put(results.spread, kept.standard_deviation());
    results.count[out] = kept.count;
    static_cast<Real *>(results.lower)[out] = last.lower;
    static_cast<Real *>(results.upper)[out] = last.upper;
  }

  template <class Sorted> SEL_DEVICE void write(Sorted &&sorted, i64 out) const {
    const RankRange<Real, std::remove_reference_t<Sorted>> valid{sorted, 0, sorted.count()};
    if (clips) return clip(valid, out);
    if (!sorted.writes()) return;
    const Real median = valid.count() > 0 ? valid.middle().median() : nan<Real>();
    const bool is_finite = absolute(median) < infinity<Real>();
    write_deviation(out, is_finite ? valid.median_distance({median, 0}) : nan<Real>());
  }

private:
  template <class Sorted> SEL_DEVICE void clip(RankRange<Real, Sorted> finite, i64 out) const {
    finite.keep_within(Bounds<Real>::finite());

    // A turn measures what is left. Then it either clips, or has the results.
    RankRange<Real, Sorted> left = finite;
    Kept<Real> kept{};
    Bounds<Real> last{nan<Real>(), nan<Real>()};
    bool is_final = false, is_done = false;
    for (int round = 1; finite.sorted.together(!is_done); ++round) {
      kept.count = left.count();
      if (kept.count > 0) {
        kept.middle = left.middle();
        kept.frame = Frame<Real>::of(left[0], kept.middle.low, left[kept.count - 1]);
      }
      kept.moments = finite.sorted.moments(left.begin, left.end, kept.frame);
      is_done = is_final || kept.count == 0;
      if (is_done) continue;

      last = bounds(kept, by_mad ? left.median_distance(kept.median()) : 0, last);
      left.keep_within(last);
      const bool has_settled = left.count() == kept.count;
      is_final = has_settled || round == rounds;
      if (!is_final) continue;
      // Unless the bounds only tighten, the last may take back what earlier ones clipped.
      left.begin = finite.begin, left.end = finite.end;
      left.keep_within(last);
      is_done = has_settled && left.count() == kept.count;
    }
    if (finite.sorted.writes()) write_clipped(out, kept, last);
  }
};

template <class K, class Use> void with_statistic(const Job<op::Spread> &job, Use use) {
  const op::Spread &request = job.request;
  const SpreadResults results{request.mean.data,  request.median.data, request.spread.data,
                              request.lower.data, request.upper.data,  request.count.data};
  const op::Clipping clipping = request.clipping.value_or(op::Clipping{});
  const auto in = [&]<class Real>(Real) {
    use(SpreadEpilogue<K, Real>{{job.type, input_of<K>(job).codec},
                                results,
                                Real(1 / request.scale),
                                Real(clipping.sigmas_below),
                                Real(clipping.sigmas_above),
                                clipping.rounds,
                                bool(request.clipping),
                                clipping.around_mean,
                                clipping.by_mad,
                                clipping.tightens});
  };
  if (request.needs_float64()) return in(double{});
  in(float{});
}

} // namespace sel::statistics
