// A weighted quantile of a long slice, as a series of passes: key -> bits -> index. `bits` shows
// whether all elements with the picked key are alike, and `index` finds which of them is meant.
//
// Masses depend on the largest weight. The first pass guesses its scale from a few, and is repeated
// if it finds another. It is repeated again if the total calls for a finer scale.
#pragma once

#include "algorithms/statistics/cpu/pass.hpp"
#include "algorithms/statistics/quantiles.hpp"

#include <utility>

namespace sel::host_statistics {

template <class K> Pass first_pass(const Slices<K> &slices, const Slice &slice) {
  const Weights &weights = slices.weights;
  constexpr int kSamples = 16;
  u64 largest = 1;
  for (int i = 0; i < kSamples; ++i) {
    const u64 magnitude =
        weights.magnitude(slice.weights, slices.index(slice, slice.length * i / kSamples));
    if (weights.codec.has_masses(magnitude)) largest = greatest(largest, magnitude);
  }
  Pass pass{};
  // More bins than that would take longer to clear and add up than the passes that they save.
  pass.digit = clamped(bit_length(slice.length) - 2, 7, kSelectDigit);
  pass.take(Measure::key, 0, slices.last_valid_key());
  pass.weighs_all = pass.is_guess = true;
  pass.weight_shift = weights.codec.shift_for(largest);
  return pass;
}

template <class K, class Real> class WeighedSearch {
public:
  Pass pass; // the next one

  WeighedSearch(const statistics::QuantileEpilogue<K, Real> &quantiles, const Slices<K> &slices,
                const Slice &slice, int target, const Pass &opening)
      : pass(opening), quantiles_(quantiles), slices_(slices), slice_(slice), target_(target) {}

  // Takes what a pass found, and either sets the next or writes the results.
  void advance(const Findings &found, const u64 *up_to) {
    if (pass.weighs_all && !find_ranks(found, up_to[pass.last_bin()])) return;
    if (pass.measure == Measure::bits) {
      if (found.least < found.greatest) return look_for_index();
      quantiles_.write_pick(slice_.out, target_, K(found.greatest), 0);
    } else if (!narrow(found, up_to)) {
      return;
    } else if (pass.measure == Measure::key) {
      return settle();
    } else {
      const i64 index = i64(narrowing_.low);
      quantiles_.write_pick(slice_.out, target_, slices_.raw(slice_, index), index);
    }
    pass.measure = Measure::none;
  }

private:
  // Returns whether the search can go on with the histogram that it has.
  bool find_ranks(const Findings &found, i64 total) {
    const WeightCodec &codec = slices_.weights.codec;
    const bool is_spoilt = quantiles_.is_spoilt(found.outside != 0);
    const int used = pass.weight_shift;
    if (pass.is_guess) {
      const u64 largest = is_spoilt ? greatest(found.heaviest, found.outside) : found.heaviest;
      if (!codec.has_masses(largest)) return write_empty(), false;
      pass.weight_shift = codec.shift_for(largest);
      pass.is_guess = false;
      // If the largest is over 2^8 times those of the sample, the next total is likely too small.
      pass.only_totals = !is_spoilt && codec.may_refine() && used - pass.weight_shift > 8;
      if (pass.weight_shift != used && !is_spoilt) return false;
    }
    if (!is_spoilt) {
      if (total <= 0) return write_empty(), false;
      pass.weight_shift = codec.refined(used, total);
      const bool lacks_histogram = std::exchange(pass.only_totals, false);
      if (pass.weight_shift != used || lacks_histogram) return false;
    }
    pass.weighs_all = false;
    position_ = quantiles_.position(target_, is_spoilt ? i64(1) : total);
    narrowing_.start(position_.low, position_.high);
    if (!is_spoilt) return true;
    narrowing_.low = narrowing_.high = kMaxKey<K>;
    return settle(), false;
  }

  // As Narrowing's, whose ranks must be neighbours once they lie in two bins. Ranks in mass may
  // have light elements between them, so each then gets a search of its own.
  bool narrow(const Findings &found, const u64 *up_to) {
    const i64 low_rank = narrowing_.low_rank, high_rank = narrowing_.high_rank;
    const bool has_answer = narrowing_.narrow(pass, found, up_to);
    if (!has_answer && narrowing_.are_parted && high_rank - low_rank > 1) {
      shared_low_ = pass.low, shared_high_ = pass.high, upper_rank_ = high_rank;
      return search_side(Searching::lower, low_rank);
    }
    if (has_answer && side_ == Searching::lower) {
      lower_key_ = narrowing_.low;
      return search_side(Searching::upper, upper_rank_);
    }
    if (has_answer && side_ == Searching::upper) narrowing_.low = lower_key_;
    return has_answer;
  }

  enum class Searching : u8 { both, lower, upper };

  bool search_side(Searching side, i64 rank) {
    side_ = side;
    pass.take(Measure::key, shared_low_, shared_high_);
    narrowing_.start(rank, rank);
    return false;
  }

  void write_empty() {
    quantiles_.write_empty(slice_.out, target_);
    pass.measure = Measure::none;
  }

  // The keys are known.
  void settle() {
    const K key = K(pass.picked = narrowing_.low);
    pass.measure = Measure::none;
    if (quantiles_.interpolates()) {
      quantiles_.write_between(slice_.out, target_, key, K(narrowing_.high), position_);
    } else if (quantiles_.indices) {
      look_for_index();
    } else if (quantiles_.needs_index(key)) {
      pass.take(Measure::bits, 0, kMaxKey<K>);
    } else {
      quantiles_.write_pick(slice_.out, target_, quantiles_.blender.codec.decode(key), 0);
    }
  }

  void look_for_index() {
    narrowing_.start(narrowing_.low_rank, narrowing_.low_rank);
    pass.take(Measure::index, 0, u64(slices_.input.rows.length - 1));
  }

  const statistics::QuantileEpilogue<K, Real> &quantiles_;
  const Slices<K> &slices_;
  const Slice &slice_;
  const int target_;
  Narrowing narrowing_{};
  Position position_{};
  // For two ranks that are searched for one after the other: the range of keys that held both, the
  // upper rank within it, and then the key of the lower.
  Searching side_ = Searching::both;
  u64 shared_low_ = 0, shared_high_ = 0, lower_key_ = 0;
  i64 upper_rank_ = 0;
};

} // namespace sel::host_statistics
