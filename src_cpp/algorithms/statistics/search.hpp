// The statistics of a long slice, as a series of passes. A search is all that lasts between two of
// them, so whoever makes a pass can hand the slice on. Its `advance` takes what a pass found, and
// either sets the next or writes the results.
#pragma once

#include "algorithms/statistics/pass.hpp"
#include "algorithms/statistics/quantiles.hpp"
#include "algorithms/statistics/spread.hpp"

namespace sel::statistics {

// One result of one slice.
template <class K> struct Question {
  const Slices<K> &slices;
  Slice slice;
  int target;
};

template <class Statistic> struct SliceSearch;

// key -> bits -> index. `bits` shows whether all elements with the picked key are alike, and
// `index` finds which of them is meant.
//
// Masses depend on the largest weight. The first pass guesses its scale from a few, and is repeated
// if it finds another. It is repeated again if the total calls for a finer scale.
template <class K, class Real> struct SliceSearch<QuantileEpilogue<K, Real>> {
  using Statistic = QuantileEpilogue<K, Real>;

  Narrowing narrowing;
  Position position;
  bool has_ranks;

  // For two ranks that are searched for one after the other: the range of keys that held both, the
  // upper rank within it, and then the key of the lower.
  enum class Searching : u8 { both, lower, upper } side;
  K shared_low, shared_high, lower_key;
  i64 upper_rank;

  SEL_FN void start(const Statistic &, const Question<K> &asked, Pass<K, Real> &pass) {
    const Weights &weights = asked.slices.weights;
    pass.window = {0, asked.slices.last_valid_key()};
    pass.take(Measure::key, 0, pass.window.last);
    pass.weighs_all = pass.is_guess = weights.data != nullptr;
    pass.weight_shift = weights.data ? guessed_shift(asked.slices, asked.slice) : 0;
    has_ranks = pass.only_totals = pass.is_detour = false;
    side = Searching::both;
  }

  template <class UpTo>
  SEL_FN void advance(const Statistic &statistic, const Question<K> &asked, Pass<K, Real> &pass,
                      const Findings<Real> &found, UpTo up_to) {
    const auto &[slices, slice, target] = asked;
    if (!has_ranks) {
      const bool spoilt = statistic.is_spoilt(found.outside != 0);
      if (pass.is_guess) {
        const WeightCodec &codec = slices.weights.codec;
        const u64 largest = spoilt ? greatest(found.heaviest, found.outside) : found.heaviest;
        if (!codec.has_masses(largest)) return write_empty(statistic, asked, pass);
        const int guess = pass.weight_shift;
        pass.weight_shift = codec.shift_for(largest);
        pass.is_guess = false;
        // If the largest is over 2^8 times those of the sample, the next total is likely too small.
        pass.only_totals = !spoilt && codec.may_refine() && guess - pass.weight_shift > 8;
        if (pass.weight_shift != guess && !spoilt) return;
      }
      const i64 total = spoilt ? 1 : up_to(pass.last_bin());
      if (total <= 0) return write_empty(statistic, asked, pass);
      if (pass.weighs_all && !spoilt) {
        const int coarse = pass.weight_shift;
        pass.weight_shift = slices.weights.codec.refined(coarse, total);
        const bool lacks_histogram = pass.only_totals;
        pass.only_totals = false;
        if (pass.weight_shift != coarse || lacks_histogram) return;
      }
      has_ranks = true;
      pass.weighs_all = false;
      position = statistic.position(target, total);
      narrowing.start(position.low, position.high);
      if (spoilt) {
        narrowing.low = narrowing.high = kMaxKey<K>;
        return settle(statistic, asked, pass);
      }
    }
    if (pass.measure == Measure::bits) {
      if (found.least < found.greatest) return look_for_index(slices, pass);
      statistic.write_pick(slice.out, target, K(found.greatest), 0);
    } else if (!narrow(pass, found, up_to)) {
      return;
    } else if (pass.measure == Measure::key) {
      return settle(statistic, asked, pass);
    } else {
      const i64 index = i64(narrowing.low);
      statistic.write_pick(slice.out, target, slices.raw(slice, index), index);
    }
    pass.measure = Measure::none;
  }

private:
  // As Narrowing's, whose ranks must be neighbours once they lie in two bins. Ranks in mass may
  // have light elements between them, so each then gets a search of its own.
  template <class UpTo>
  SEL_FN bool narrow(Pass<K, Real> &pass, const Findings<Real> &found, UpTo up_to) {
    const i64 low_rank = narrowing.low_rank, high_rank = narrowing.high_rank;
    const bool has_answer = narrowing.narrow(pass, found, up_to);
    if (!has_answer && narrowing.are_parted && high_rank - low_rank > 1) {
      shared_low = K(pass.low), shared_high = K(pass.high), upper_rank = high_rank;
      return search_side(Searching::lower, low_rank, pass);
    }
    if (has_answer && side == Searching::lower) {
      lower_key = K(narrowing.low);
      return search_side(Searching::upper, upper_rank, pass);
    }
    if (has_answer && side == Searching::upper) narrowing.low = lower_key;
    return has_answer;
  }

  SEL_FN bool search_side(Searching next, i64 rank, Pass<K, Real> &pass) {
    side = next;
    pass.is_detour = next == Searching::lower;
    pass.take(Measure::key, shared_low, shared_high);
    narrowing.start(rank, rank);
    return false;
  }

  static SEL_FN int guessed_shift(const Slices<K> &slices, const Slice &slice) {
    const Weights &weights = slices.weights;
    constexpr int kSamples = 16;
    u64 largest = 1;
#pragma unroll 4
    for (int i = 0; i < kSamples; ++i) {
      const u64 magnitude =
          weights.magnitude(slice.weights, slices.index(slice, slice.length * i / kSamples));
      if (weights.codec.has_masses(magnitude)) largest = greatest(largest, magnitude);
    }
    return weights.codec.shift_for(largest);
  }

  static SEL_FN void write_empty(const Statistic &statistic, const Question<K> &asked,
                                 Pass<K, Real> &pass) {
    statistic.write_empty(asked.slice.out, asked.target);
    pass.measure = Measure::none;
  }

  // The keys are known.
  SEL_FN void settle(const Statistic &statistic, const Question<K> &asked, Pass<K, Real> &pass) {
    const K key = K(narrowing.low);
    pass.measure = Measure::none;
    pass.window = {key, key};
    if (statistic.interpolates()) {
      statistic.write_between(asked.slice.out, asked.target, key, K(narrowing.high), position);
    } else if (statistic.indices) {
      look_for_index(asked.slices, pass);
    } else if (statistic.needs_index(key)) {
      pass.take(Measure::bits, 0, kMaxKey<K>);
    } else {
      statistic.write_pick(asked.slice.out, asked.target, statistic.blender.codec.decode(key), 0);
    }
  }

  SEL_FN void look_for_index(const Slices<K> &slices, Pass<K, Real> &pass) {
    narrowing.start(narrowing.low_rank, narrowing.low_rank);
    pass.take(Measure::index, 0, u64(slices.input.rows.length - 1));
  }
};

// key -> distance, for a median absolute deviation. A round of clipping is key -> moments, and then
// distance if it goes by that. One more, on what the last bounds keep, gives the results.
template <class K, class Real> struct SliceSearch<SpreadEpilogue<K, Real>> {
  using Statistic = SpreadEpilogue<K, Real>;

  Narrowing narrowing;
  Kept<Real> kept;
  Real least_value, greatest_value;
  Bounds<Real> last;
  int round;
  bool has_ranks, is_final;

  SEL_FN void start(const Statistic &statistic, const Question<K> &asked, Pass<K, Real> &pass) {
    kept = {};
    last = {nan<Real>(), nan<Real>()};
    round = 0;
    is_final = pass.weighs_all = pass.is_guess = pass.only_totals = pass.is_detour = false;
    const Window<K> valid{0, asked.slices.last_valid_key()};
    look_at(statistic.clips ? statistic.reals.finite() : valid, pass);
  }

  template <class UpTo>
  SEL_FN void advance(const Statistic &statistic, const Question<K> &asked, Pass<K, Real> &pass,
                      const Findings<Real> &found, UpTo up_to) {
    const i64 out = asked.slice.out;
    if (pass.measure == Measure::moments) {
      kept.moments = found.moments;
      if (is_final) return finish(statistic, out, pass, 0);
      return statistic.by_mad ? look_around(kept.median(), pass) : clip(statistic, pass, 0);
    }
    if (!has_ranks) {
      const i64 count = pass.window.first <= pass.window.last ? up_to(pass.last_bin()) : 0;
      if (!is_final && count == kept.count && count > 0) return apply_last_bounds(statistic, pass);
      kept.count = count;
      if (count == 0) return finish(statistic, out, pass, nan<Real>());
      least_value = statistic.reals.of(K(found.least));
      greatest_value = statistic.reals.of(K(found.greatest));
      has_ranks = true;
      narrowing.start((count - 1) / 2, count / 2);
    }
    if (!narrowing.narrow(pass, found, up_to)) return;

    if (pass.measure == Measure::distance) {
      const Middle<Real> middle{from_bits<Real>(narrowing.low), from_bits<Real>(narrowing.high)};
      return statistic.clips ? clip(statistic, pass, middle.median())
                             : finish(statistic, out, pass, middle.median());
    }
    kept.middle = {statistic.reals.of(K(narrowing.low)), statistic.reals.of(K(narrowing.high))};
    if (statistic.clips) {
      pass.frame = kept.frame = Frame<Real>::of(least_value, kept.middle.low, greatest_value);
      pass.measure = Measure::moments;
    } else if (const Real median = kept.middle.median(); absolute(median) < infinity<Real>()) {
      look_around({median, 0}, pass);
    } else {
      finish(statistic, out, pass, nan<Real>());
    }
  }

private:
  SEL_FN void look_at(Window<K> window, Pass<K, Real> &pass) {
    pass.window = window;
    pass.take(Measure::key, least(window.first, window.last), window.last);
    has_ranks = false;
  }

  SEL_FN void look_around(Centre<Real> centre, Pass<K, Real> &pass) {
    pass.centre = centre;
    pass.take(Measure::distance, 0, infinity_bits(kTypeOf<Real>));
    narrowing.start((kept.count - 1) / 2, kept.count / 2);
  }

  SEL_FN void clip(const Statistic &statistic, Pass<K, Real> &pass, Real median_distance) {
    last = statistic.bounds(kept, median_distance, last);
    if (++round == statistic.rounds) return apply_last_bounds(statistic, pass);
    look_at(statistic.reals.within(pass.window, last.lower, last.upper), pass);
  }

  SEL_FN void apply_last_bounds(const Statistic &statistic, Pass<K, Real> &pass) {
    is_final = true;
    look_at(statistic.reals.within(statistic.reals.finite(), last.lower, last.upper), pass);
  }

  SEL_FN void finish(const Statistic &statistic, i64 out, Pass<K, Real> &pass,
                     Real median_distance) const {
    if (statistic.clips) {
      statistic.write_clipped(out, kept, last);
    } else {
      statistic.write_deviation(out, median_distance);
    }
    pass.measure = Measure::none;
  }
};

} // namespace sel::statistics
