// The goal of op::Spread: it answers the questions of statistics/spread_search.hpp. A measure is
// the key of a value or of a distance, and a slice has a search for each of its two middle ones.
//
// The first pass only makes a sketch (sketch.hpp). From that, each question gets a guess of a
// narrow range. Its opening pass counts the elements below that range, and lists or counts those in
// it. So most questions take one pass, and a wrong guess costs only more of them.
#pragma once

#include "algorithms/statistics/gpu/passes/panel.hpp"
#include "algorithms/statistics/gpu/passes/sketch.hpp"
#include "algorithms/statistics/spread_search.hpp"

namespace sel::statistics {

template <class K, class Real> struct SpreadGoal {
  using Key = K;
  using Measure = BitsOf<Real>;
  using M = Measure;
  using Value = Real;
  using Asks = typename SpreadSearch<Real>::Asks;
  static constexpr bool kWeighs = false, kLocates = false, kHasSketch = true;
  static constexpr int kSearches = 2 * kSubGroup;

  SpreadEpilogue<K, Real> spread;

  struct Progress {
    SpreadSearch<Real> search;
    SketchScale<Real> sketch;
    bool sums; // the next opening pass takes a Summary
  };

  // What an item finds in a pass. All but the first are of use only after an opening one.
  struct Reading {
    Span<M> counted{kMaxKey<M>, 0};
    u32 count = 0, below = 0, inside = 0;
    Bounds<Real> ends{infinity<Real>(), -infinity<Real>()};
    Moments<Real> moments{0, 0}, lost{0, 0};
  };

  struct Findings {
    Span<M> counted; // the least and greatest measure
    Summary<Real> summary;
    i64 below, inside; // the guessed range

    template <class Visit> SEL_DEVICE void for_each_field(const Findings &other, Visit visit) {
      visit(counted.low, other.counted.low, TakeLeast{});
      visit(counted.high, other.counted.high, TakeGreatest{});
      visit(summary.count, other.summary.count, TakeSum{});
      visit(summary.ends.lower, other.summary.ends.lower, TakeLeast{});
      visit(summary.ends.upper, other.summary.ends.upper, TakeGreatest{});
      visit(summary.moments.sum, other.summary.moments.sum, TakeSum{});
      visit(summary.moments.squares, other.summary.moments.squares, TakeSum{});
      visit(below, other.below, TakeSum{});
      visit(inside, other.inside, TakeSum{});
    }
  };

  static SEL_DEVICE Findings findings(const Reading &own) {
    return {own.counted, {own.count, own.ends, own.moments}, own.below, own.inside};
  }

  static SEL_DEVICE bool needs_findings(const PanelHeader &header) {
    return header.kind != PassKind::list || header.is_opening;
  }

  static SEL_DEVICE Codec<M> codec(const Slices<K> &) { return {kTypeOf<Real>, {}}; }

  template <class G> SEL_DEVICE void prepare(const Panel<G, SpreadGoal> &panel) const {
    auto &[slice, pass, progress] = panel.own();
    progress.search.start(spread);
    if (!pass.is_active) progress.search.asks = Asks::nothing;
    progress.sums = false;
    pass.range = all_keys();
  }

  static SEL_DEVICE M key_of(Real value) { return statistics::key_of(value); }

  // It compares values, so that only the hits need keys. One that takes no part becomes NaN.
  template <int N>
  SEL_DEVICE u32 measure(const Slices<K> &, const SliceState<SpreadGoal> &own, bool is_opening,
                         const K (&raws)[N], u32 kept, Real (&values)[N], Reading &reading) const {
    const SpreadSearch<Real> &search = own.progress.search;
    spread.reals.of_raws(raws, values, Unrolled<N>{});
    if (kept != low_bits(N))
      repeat(Unrolled<N>{}, [&](int j) { values[j] = kept >> j & 1 ? values[j] : nan<Real>(); });
    const Bounds<Real> bounds = search.bounds;
    if (is_opening && own.progress.sums) {
      summarise(values, bounds, search.kept.frame, reading);
    } else if (spread.clips) {
      repeat(Unrolled<N>{},
             [&](int j) { values[j] = bounds.hold(values[j]) ? values[j] : nan<Real>(); });
    }
    if (search.asks == Asks::distances) {
      const Centre<Real> centre = search.centre;
      repeat(Unrolled<N>{}, [&](int j) { values[j] = absolute(centre.deviation(values[j])); });
    }
    const Real low = real_of<Real>(own.pass.range.low), high = real_of<Real>(own.pass.range.high);
    const u32 below = mask_of(values, [&](Real x) { return x < low; });
    const u32 hits = mask_of(values, [&](Real x) { return x <= high; }) & ~below;
    reading.below += count_bits(below), reading.inside += count_bits(hits);
    return hits;
  }

  template <class G> SEL_DEVICE bool open(const Panel<G, SpreadGoal> &panel) const {
    if (panel.local.header.is_first) return make_sketch(panel), true;
    auto &[slice, pass, progress] = panel.own();
    if (!pass.is_active || !panel.has_search()) return true;
    const Findings &found = panel.found();
    if (panel.is_leader() && progress.sums) progress.search.take(found.summary);
    const i64 count = progress.sums ? found.summary.count : progress.search.kept.count;
    PanelSearch<M> &search = panel.search(panel.members.member);
    const i64 rank = (count - 1 + panel.members.member) / 2;
    const auto place = [&](M low, M high, i64 before) {
      search.low = low, search.high = high, search.rank = rank - before;
    };
    search.claims = rank >= found.below && rank < found.below + found.inside;
    if (search.claims) {
      place(pass.range.low, pass.range.high, found.below);
    } else if (rank < found.below) {
      place(all_keys().low, pass.range.low - 1, 0);
    } else if (count > 0) {
      place(pass.range.high + 1, all_keys().high, found.below + found.inside);
    }
    return true;
  }

  // The pass lists the guessed ranges if all should fit, and otherwise counts them.
  template <class G> SEL_DEVICE PassKind next(const Panel<G, SpreadGoal> &panel) const {
    bool fits = false, needs_bins = false;
    if (panel.is_leader()) {
      SlicePass<M> &pass = panel.own().pass;
      take_answer(panel);
      pass.is_active = panel.own().progress.search.asks != Asks::nothing;
      if (pass.is_active) fits = ask(panel);
      needs_bins = pass.is_active && !fits && pass.range.low < pass.range.high;
    }
    if (!panel.any_leader(panel.is_leader() && panel.own().pass.is_active)) return PassKind::none;
    const bool any_fits = panel.any_leader(fits), any_needs_bins = panel.any_leader(needs_bins);
    return any_fits && !any_needs_bins ? PassKind::list : PassKind::count;
  }

  // The leaders have written the results.
  template <class G> SEL_DEVICE void finish(const Panel<G, SpreadGoal> &) const {}

private:
  static SEL_DEVICE Span<M> all_keys() {
    return {key_of(-infinity<Real>()), key_of(infinity<Real>())};
  }

  // Of the values within the bounds, and it drops the others. An item may add thousands of tiles'
  // sums, so it carries what each addition loses, as Kahan did.
  template <int N>
  static SEL_DEVICE void summarise(Real (&values)[N], Bounds<Real> bounds, Frame<Real> frame,
                                   Reading &reading) {
    Moments<Real> tile{0, 0};
    Real count = 0;
#pragma unroll
    for (Real &value : values) {
      const bool is_kept = bounds.hold(value);
      if (is_kept) tile.add(frame.deviation(value)), count += 1;
      value = is_kept ? value : nan<Real>();
      reading.ends = reading.ends.widened_to(value);
    }
    reading.count += u32(count);
    const auto add = [](Real &total, Real &lost, Real term) {
      const Real corrected = term + lost, before = total;
      total += corrected;
      lost = corrected - (total - before);
    };
    add(reading.moments.sum, reading.lost.sum, tile.sum);
    add(reading.moments.squares, reading.lost.squares, tile.squares);
  }

  template <class G> static SEL_DEVICE void make_sketch(const Panel<G, SpreadGoal> &panel) {
    constexpr int kBinsEach = Panel<G, SpreadGoal>::kBinsEach;
    const int shift = greatest(bit_length(panel.members.total()) - 16, 0);
    u64 sum = panel.members.before();
#pragma unroll 4
    for (int j = 0, bin = panel.members.member * kBinsEach; j < kBinsEach; ++j, ++bin)
      panel.local.sketch[panel.word_of(bin)] = u16((sum += panel.mass_of(bin)) >> shift);
    if (!panel.is_leader()) return;
    const Span<M> keys = panel.found().counted;
    panel.own().progress.search.kept.count = i64(panel.members.total());
    panel.own().progress.sketch = {
        panel.own().pass.scale, {real_of<Real>(keys.low), real_of<Real>(keys.high)}, shift};
  }

  // A slice with no elements needs no question.
  template <class G> SEL_DEVICE void take_answer(const Panel<G, SpreadGoal> &panel) const {
    SpreadSearch<Real> &search = panel.own().progress.search;
    if (search.asks == Asks::nothing) return;
    if (panel.local.header.is_first && search.kept.count > 0) return;
    search.advance(spread, panel.own().slice.out,
                   {real_of<Real>(panel.search(0).low), real_of<Real>(panel.search(1).low)});
  }

  // Sets a slice's opening pass, and returns whether its range should fit in its part of the list.
  template <class G> SEL_DEVICE bool ask(const Panel<G, SpreadGoal> &panel) const {
    auto &[slice, pass, progress] = panel.own();
    SpreadSearch<Real> &search = progress.search;
    const Sketch<Real> sketch(progress.sketch, panel.local.sketch + panel.members.row,
                              panel.members.rows, 1 << panel.bin_bits());
    const Guess<M> guess =
        search.asks == Asks::values
            ? sketch.values(search.bounds)
            : sketch.distances(search.bounds, search.centre.origin + search.centre.offset,
                               search.kept.count);
    search.guess_frame(progress.sketch.ends.within(search.bounds), real_of<Real>(guess.range.low));
    progress.sums = spread.clips && search.asks == Asks::values;
    panel.count_evenly(guess.range, codec(panel.slices));
    pass.reads_survivors = false;

    const int room = guess.range.low < guess.range.high ? panel.shape.longest_list : 0;
    for (int member = 0; member < 2; ++member) {
      PanelSearch<M> &own = panel.search(member) = PanelSearch<M>::of({0, 0}, 0);
      own.first = u16(panel.members.row * panel.shape.slots_each), own.room = u16(room);
      own.owner = u8(panel.members.row);
    }
    return room != 0 && guess.most <= room;
  }
};

} // namespace sel::statistics
