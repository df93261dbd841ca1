// A panel's first pass counts all that its slices have, in bins that a small sample places.
#pragma once

#include "algorithms/statistics/gpu/passes/panel.hpp"

namespace sel::statistics {

template <class G, class Goal> class PanelSample {
public:
  using K = typename Goal::Key;
  using M = typename Goal::Measure;

  SEL_DEVICE PanelSample(const Panel<G, Goal> &panel, const Goal &goal)
      : panel_(panel), goal_(goal) {}

  // It ends with a barrier.
  SEL_DEVICE void set_first_pass() const {
    const SampleEnds own = sample();
    SampleEnds all = own;
    const auto &members = panel_.members;
    members.reduce(0, own.outer.low, TakeLeast{}, all.outer.low);
    members.reduce(1, own.outer.high, TakeGreatest{}, all.outer.high);
    members.reduce(2, own.inner.low, TakeLeast{}, all.inner.low);
    members.reduce(3, own.inner.high, TakeGreatest{}, all.inner.high);
    if constexpr (Goal::kWeighs) members.reduce(4, own.heaviest, TakeGreatest{}, all.heaviest);
    if (panel_.is_leader()) {
      SliceState<Goal> &state = panel_.own();
      const bool is_sampled = all.outer.low <= all.outer.high;
      const Span<Word> window =
          is_sampled ? window_of(all) : Span<Word>{state.pass.range.low, state.pass.range.high};
      state.pass.scale = Scale<M>::of(M(window.low), M(window.high), panel_.bin_bits(),
                                      goal_.codec(panel_.slices), is_sampled);
      if constexpr (Goal::kWeighs)
        state.progress.weight_shift = panel_.slices.weights.codec.shift_for(all.heaviest);
    }
    panel_.g.barrier();
  }

private:
  using Word = Shuffled<M>;
  static constexpr int kSamples = 4; // to a member

  struct SampleEnds {
    Span<Word> outer{kMaxKey<M>, 0}; // the least and the greatest measure
    Span<Word> inner{kMaxKey<M>, 0}; // of each member, the second least and the second greatest
    u64 heaviest = 1;                // among the magnitudes of good weights
  };

  // An outlier in the sample would leave most elements in a few bins. It is seldom among the inner
  // ends, so the window reaches only as far beyond those as they lie apart.
  static SEL_DEVICE Span<Word> window_of(const SampleEnds &ends) {
    const auto [outer, inner, heaviest] = ends;
    if (inner.low >= inner.high) return outer;
    const Word reach = inner.high - inner.low;
    return {inner.low - outer.low > reach ? inner.low - reach : outer.low,
            outer.high - inner.high > reach ? inner.high + reach : outer.high};
  }

  SEL_DEVICE SampleEnds sample() const {
    const Slices<K> &slices = panel_.slices;
    const SliceState<Goal> &state = panel_.own();
    SampleEnds ends;
    if (!state.pass.is_active || state.slice.length == 0) return ends;
    const auto index_of = [&](int j) SEL_INLINED {
      const i64 sample = panel_.members.member * kSamples + j;
      const int bits = lowest_bit(panel_.members.size * kSamples);
      return slices.index(state.slice, sample * state.slice.length >> bits);
    };
    K raws[kSamples];
    u32 kept = 0;
#pragma unroll
    for (int j = 0; j < kSamples; ++j) {
      const i64 index = index_of(j);
      raws[j] = slices.raw(state.slice, index);
      kept |= u32(slices.where.keeps(state.slice.where, index)) << j;
    }
    typename Goal::Value values[kSamples];
    typename Goal::Reading unused;
    kept = goal_.measure(slices, state, false, raws, kept, values, unused);
#pragma unroll
    for (int j = 0; j < kSamples; ++j) {
      const bool counts = kept >> j & 1;
      const M measure = Goal::key_of(values[j]);
      const Word low = counts ? measure : kMaxKey<M>, high = counts ? measure : 0;
      ends.inner = {least(ends.inner.low, greatest(ends.outer.low, low)),
                    greatest(ends.inner.high, least(ends.outer.high, high))};
      ends.outer = {least(ends.outer.low, low), greatest(ends.outer.high, high)};
      if constexpr (Goal::kWeighs) {
        const u64 magnitude = slices.weights.magnitude(state.slice.weights, index_of(j));
        if (counts && !slices.weights.codec.is_bad(magnitude))
          ends.heaviest = greatest(ends.heaviest, magnitude);
      }
    }
    return ends;
  }

  const Panel<G, Goal> &panel_;
  const Goal &goal_;
};

} // namespace sel::statistics
