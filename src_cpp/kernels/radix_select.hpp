// Radix select: each pass narrows a search to one bin of its range of keys. It reads a bracket's
// candidates where they hold the answer, and otherwise the row, so it is exact whatever the
// bracket did.
#pragma once

#include "core/answer.hpp"
#include "kernels/histogram.hpp"
#include "kernels/wave.hpp"

namespace sel {

// With one group to a search, one launch makes every pass. With several, a launch makes one pass:
// the groups add up their histograms, and whichever arrives last narrows the range.
template <class K> struct Narrow {
  Wave<K> wave;
  // A group may start after the last one with work has finished, so a launch never writes what it
  // reads. `before` is null in the first.
  const Search *before;
  Search *after;

  static constexpr int kResident = 5;

  struct Local {
    Histogram histogram;
    u32 arrival;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 index = g.index() % wave.searches(), part = g.index() / wave.searches();
    const i64 bracket = index / wave.sides();
    State state =
        before ? State{before[index].range, before[index].valid, before[index].in_candidates != 0}
               : start(index);
    const Row<K> source =
        state.in_candidates ? wave.candidates(bracket) : wave.row(bracket / wave.query.count);
    const i64 parts = state.range.is_settled() ? 1 : wave.parts_for(source.length);
    if (part >= parts) return;

    Histogram &histogram = local.histogram;
    Counter *sums = wave.space.histograms + index * (kSelectBins + 1);
    const bool carries = source.length >> 31 != 0;
    const auto sum_of = [&](int b) {
      return (carries ? u64(g.global_load(&sums[b].high)) << 32 : 0) | g.global_load(&sums[b].low);
    };
    while (!state.range.is_settled()) {
      histogram.count(g, source, state.range, part, parts);
      if (parts > 1 && !arrives_last(g, local, sums, carries, after[index], parts)) return;
      if (state.valid < 0) {
        const i64 valid = parts == 1 ? histogram.bins[kSelectBins] : sum_of(kSelectBins);
        state.valid = wave.input.codec.can_be_missing() ? valid : source.length;
        state.range.rank = rank_of(index, state.valid);
      }
      const Bin bin = parts == 1 ? histogram.find(g, state.range.rank)
                                 : histogram.find(g, state.range.rank, sum_of);
      state.range = state.range.bin(bin.index, state.range.shift(kSelectDigit), bin.before);
      if (parts > 1) break;
    }
    if (parts > 1) {
      for (int b = g.id(); b <= kSelectBins; b += kGroup) sums[b] = {};
    }
    if (g.id() == 0) after[index] = {state.range, state.valid, 0, state.in_candidates, 0, 0, 0};
  }

private:
  struct State {
    KeyRange range;
    i64 valid; // negative until counted
    bool in_candidates;
  };

  SEL_DEVICE i64 rank_of(i64 index, i64 valid) const {
    const int target = int(index / wave.sides() % wave.query.count);
    const Position position = wave.query.position(target, valid, wave.input.rows.length);
    return index % wave.sides() ? position.high : position.low;
  }

  SEL_DEVICE State start(i64 index) const {
    if (wave.sampling.size == 0) return {{0, kMaxKey<K>, 0}, -1, false};
    const i64 bracket = index / wave.sides();
    const bool counted = wave.query.method != Method::Rank && wave.input.codec.can_be_missing();
    const i64 valid =
        counted ? wave.space.valid[bracket / wave.query.count].value() : wave.input.rows.length;
    const i64 rank = rank_of(index, valid);
    if (rank >= valid) return {{kMaxKey<K>, kMaxKey<K>, rank - valid}, valid, false};
    const Tally tally = wave.space.brackets[bracket].tally();
    return {tally.range_of(rank, kMaxKey<K>), valid,
            tally.is_inside(rank) && tally.inside <= wave.sampling.capacity};
  }

  template <class G>
  static SEL_DEVICE bool arrives_last(G &g, Local &local, Counter *sums, bool carries,
                                      Search &search, i64 parts) {
    for (int b = g.id(); b <= kSelectBins; b += kGroup) {
      const u32 count = local.histogram.bins[b];
      if (count != 0 && carries) add(g, sums[b], count);
      if (count != 0 && !carries) g.global_add(&sums[b].low, count); // needs no answer, so no wait
    }
    g.fence();
    g.barrier();
    if (g.id() == 0) local.arrival = g.global_add(&search.arrivals, 1);
    g.barrier();
    g.fence();
    return local.arrival + 1 == parts;
  }
};

// Writes the result of each target from its settled searches.
template <class K, class Real> struct Reply {
  Wave<K> wave;
  Answer<K, Real> answer;

  SEL_FN void operator()(i64 bracket) const {
    const int target = int(bracket % wave.query.count);
    const Origin at = wave.origin(bracket / wave.query.count);
    const i64 out = at.out + target * wave.input.rows.out_step;
    const Search *search = wave.space.searches + bracket * wave.sides();
    if (answer.interpolates()) {
      answer.interpolate(out, K(search[0].range.low), K(search[1].range.low),
                         wave.query.position(target, search->valid, wave.input.rows.length));
    } else {
      answer.pick(out, wave.input.row(at), K(search->range.low), search->index);
    }
  }
};

} // namespace sel
