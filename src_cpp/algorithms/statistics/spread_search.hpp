// The robust statistics of a slice that is not sorted, as a series of questions. Each asks for the
// two middle values among the elements within some bounds, or for their two middle distances from a
// centre. A median absolute deviation is one of each. A round of clipping asks for the values, and
// then for the distances if it goes by those. One more, on what the last bounds keep, gives the
// results.
//
// The pass that starts a search for the values also takes their Summary. That needs a Frame before
// the middle is known, so it gets a guess. If the guess proves poor, the question is asked again.
//
// It lies in local memory too, so it has no constructor.
#pragma once

#include "algorithms/statistics/spread.hpp"

namespace sel::statistics {

// Of the elements within a question's bounds.
template <class Real> struct Summary {
  i64 count;
  Bounds<Real> ends;     // the least and the greatest
  Moments<Real> moments; // in the search's frame
};

template <class Real> struct SpreadSearch {
  enum class Asks : u8 { nothing, values, distances } asks;
  Bounds<Real> bounds; // of the elements that take part
  Kept<Real> kept;
  Centre<Real> centre; // of the distances

  template <class K> SEL_FN void start(const SpreadEpilogue<K, Real> &spread) {
    bounds =
        spread.clips ? Bounds<Real>::finite() : Bounds<Real>{-infinity<Real>(), infinity<Real>()};
    kept = {};
    last_ = {nan<Real>(), nan<Real>()};
    round_ = 0;
    is_final_ = has_exact_frame_ = false;
    asks = Asks::values;
  }

  // Before each question. `ends` are about the least and greatest values within the bounds, and
  // `middle` is about their middle one.
  SEL_FN void guess_frame(Bounds<Real> ends, Real middle) {
    if (asks == Asks::values && !has_exact_frame_)
      kept.frame = Frame<Real>::of(ends.lower, clamped(middle, ends.lower, ends.upper), ends.upper);
  }

  // After the first pass of a question for values. Only clipping needs more than the count.
  SEL_FN void take(const Summary<Real> &summary) {
    kept.count = summary.count, kept.moments = summary.moments, ends_ = summary.ends;
    if (round_ == 0) all_ = ends_;
  }

  // Takes the answer, and either sets the next question or writes the results.
  template <class K>
  SEL_FN void advance(const SpreadEpilogue<K, Real> &spread, i64 out, Middle<Real> answer) {
    Real median_distance = nan<Real>();
    if (asks == Asks::distances) {
      median_distance = answer.median();
    } else if (kept.count > 0) {
      kept.middle = answer;
      if (spread.clips && !move_frame_to_middle()) return;
      centre = spread.clips ? kept.median() : Centre<Real>{answer.median(), 0};
      const bool needs_distances =
          spread.clips ? spread.by_mad && !is_final_ : absolute(centre.origin) < infinity<Real>();
      if (needs_distances) return void(asks = Asks::distances);
    }
    asks = Asks::nothing;
    if (!spread.clips) return spread.write_deviation(out, median_distance);
    if (kept.count > 0 && !is_final_ && clip(spread, median_distance))
      return void(asks = Asks::values);
    spread.write_clipped(out, kept, last_);
  }

private:
  // Returns whether that loses next to no precision. If not, it sets the frame for another try.
  SEL_FN bool move_frame_to_middle() {
    const Frame<Real> exact = Frame<Real>::of(ends_.lower, kept.middle.low, ends_.upper);
    const Real shift = kept.frame.deviation(kept.middle.low), total = Real(kept.count) * shift;
    const auto [sum, squares] = kept.moments;
    const Real excess = exact.scale * kept.frame.unscale; // of the guessed magnitude
    const bool is_close = 4 * total * shift <= squares && excess <= 0x1p20f && excess >= 0x1p-20f;
    if (!has_exact_frame_ && !is_close) {
      kept.frame = exact;
      has_exact_frame_ = true;
      return false;
    }
    kept.moments = {sum - total, squares - shift * (2 * sum - total)};
    has_exact_frame_ = false;
    return true;
  }

  // Returns whether the elements have to be measured again.
  template <class K> SEL_FN bool clip(const SpreadEpilogue<K, Real> &spread, Real median_distance) {
    last_ = spread.bounds(kept, median_distance, last_);
    const bool has_settled = !(ends_.lower < last_.lower) && !(ends_.upper > last_.upper);
    is_final_ = ++round_ == spread.rounds || has_settled;
    // Unless the bounds only tighten, the last may take back what earlier ones clipped.
    const Bounds<Real> left = all_.within(bounds), all_left = all_.within(last_);
    const bool takes_back = all_left.lower < left.lower || all_left.upper > left.upper;
    bounds = (is_final_ ? Bounds<Real>::finite() : bounds).within(last_);
    return !has_settled || takes_back;
  }

  Bounds<Real> ends_, all_; // the least and greatest of the kept elements, and of all
  Bounds<Real> last_;       // the bounds that the last round gave
  int round_;
  bool is_final_, has_exact_frame_;
};

} // namespace sel::statistics
