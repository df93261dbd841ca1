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
// The two searches of an interpolated target mostly have one range, and then share their passes.
template <class K> struct Narrow {
  Wave<K> wave;
  // A group may start after the last one with work has finished, so a launch never writes what it
  // reads. `before` is null in the first.
  const Search *before;
  Search *after;

  static constexpr int kResident = 4;

  struct State {
    KeyRange range;
    bool in_candidates;
    bool few; // the range's keys can be listed
  };
  struct Local {
    Histogram histogram;
    State states[2]; // of the lower and the upper search
    i64 valid;
    u32 arrival;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    // The upper searches come last: with every other group idle, so would be half the device.
    const bool is_upper = g.index() >= wave.brackets() * wave.parts;
    const i64 bracket = g.index() % wave.brackets(), index = bracket * wave.sides() + is_upper;
    const i64 part = g.index() / wave.brackets() - (is_upper ? wave.parts : 0);
    State *states = local.states + is_upper;
    if (g.id() == 0) local.valid = start(bracket, local.states[0], local.states[1]);
    g.barrier();
    const bool shared = wave.sides() == 2 &&
                        local.states[0].in_candidates == local.states[1].in_candidates &&
                        local.states[0].range.has_keys_of(local.states[1].range);
    if (shared && is_upper) return;
    const Row<K> source =
        states->in_candidates ? wave.candidates(bracket) : wave.row(bracket / wave.query.count);
    const i64 parts = states->range.is_settled() ? 1 : wave.parts_for(source.length);
    if (part >= parts) return;

    Histogram &histogram = local.histogram;
    Counter *sums = wave.space.histograms + index * (kSelectBins + 1);
    const bool carries = source.length >> 31 != 0; // then the counts do not fit on chip
    bool has_ranks = local.valid >= 0;
    for (int first = 0; first <= shared;) {
      const State next = states[first];
      if (next.range.is_settled()) {
        ++first;
        continue;
      }
      if (sizeof(K) >= 4 && next.few) {
        histogram.list(g, source, next.range);
      } else {
        histogram.count(g, source, next.range, part, parts);
      }
      if (parts > 1 && !arrives_last(g, local, sums, carries, after[index], parts)) return;
      if (parts > 1 && !carries) {
#pragma unroll
        for (int b = 0; b <= kSelectBins; b += kGroup) {
          if (b + g.id() <= kSelectBins)
            histogram.bins[b + g.id()] = g.global_load(&sums[b + g.id()].low);
        }
        g.barrier();
      }
      if (g.id() == 0 && !has_ranks) {
        const i64 counted = carries ? load(g, sums[kSelectBins]) : histogram.bins[kSelectBins];
        local.valid = wave.input.codec.can_be_missing() ? counted : source.length;
        const Position position = position_of(bracket, local.valid);
        local.states[0].range.rank = position.low;
        local.states[1].range.rank = position.high;
      }
      has_ranks = true;
      g.barrier();
      for (int side = first; side <= shared; ++side) {
        const State state = narrowed(g, histogram, states[side], next, carries ? sums : nullptr);
        g.barrier();
        if (g.id() == 0) states[side] = state;
      }
      g.barrier();
      if (parts > 1) break;
    }
    if (parts > 1) {
      for (int b = g.id(); b <= kSelectBins; b += kGroup) sums[b] = {};
    }
    if (g.id() <= shared)
      after[index + g.id()] = {
          states[g.id()].range, local.valid, 0, states->in_candidates, 0, 0, 0};
  }

private:
  template <class G> static SEL_DEVICE i64 load(G &g, Counter &counter) {
    return Counter{g.global_load(&counter.low), g.global_load(&counter.high)}.value();
  }

  // `state` after a pass over the range of `passed`, whose counts are in `sums` if there are any.
  template <class G>
  static SEL_DEVICE State narrowed(G &g, Histogram &histogram, State state, const State &passed,
                                   Counter *sums) {
    const KeyRange &range = state.range;
    if (!range.has_keys_of(passed.range)) return state;
    if (passed.few) return {histogram.settle(g, range.rank), state.in_candidates, false};
    const Bin bin =
        sums ? histogram.find(g, range.rank, [&](int b) { return u64(load(g, sums[b])); })
             : histogram.find(g, range.rank);
    return {range.bin(bin.index, range.shift(kSelectDigit), bin.before), state.in_candidates,
            sizeof(K) >= 4 && bin.count <= kSubGroup};
  }

  SEL_DEVICE Position position_of(i64 bracket, i64 valid) const {
    return wave.query.position(int(bracket % wave.query.count), valid, wave.input.rows.length);
  }

  // Returns the row's count of valid elements, or -1 if that is still to be counted.
  SEL_DEVICE i64 start(i64 bracket, State &lower, State &upper) const {
    if (before) {
      const Search *first = before + bracket * wave.sides(), *last = first + wave.sides() - 1;
      lower = {first->range, first->in_candidates != 0, false};
      upper = {last->range, last->in_candidates != 0, false};
      return first->valid;
    }
    if (wave.sampling.size == 0) {
      lower = upper = {{0, kMaxKey<K>, 0}, false, false};
      return -1;
    }
    const bool counted = wave.query.method != Method::Rank && wave.input.codec.can_be_missing();
    const i64 valid =
        counted ? wave.space.valid[bracket / wave.query.count].value() : wave.input.rows.length;
    const Tally tally = wave.space.brackets[bracket].tally();
    const auto state_of = [&](i64 rank) {
      return rank >= valid
                 ? State{{kMaxKey<K>, kMaxKey<K>, rank - valid}, false, false}
                 : State{tally.range_of(rank, kMaxKey<K>),
                         tally.is_inside(rank) && tally.inside <= wave.sampling.capacity, false};
    };
    const Position position = position_of(bracket, valid);
    lower = state_of(position.low);
    upper = state_of(position.high);
    return valid;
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
