// The kernels for long and giant slices. A *slot* is one target of one such slice.
//
// For a giant, ReadPart and Advance take turns. The first adds to the slot's bins and leaves each
// part's findings. The second consumes and clears those, and leaves the slot's progress. Finish
// makes any passes that remain, in one group. For a long slice, it is the only launch.
#pragma once

#include "algorithms/statistics/gpu/plan.hpp"
#include "algorithms/statistics/gpu/reader.hpp"
#include "algorithms/statistics/search.hpp"

namespace sel::statistics {

// The slices that are longer than `above`, and no longer than `up_to`. Such a group of elements
// covers a multiple of `above` in its row. The first of those stands for it, so there need be no
// list of them.
template <class K> struct LongSlices {
  Slices<K> slices;
  i64 above, up_to;
  Divisor targets, rows; // their numbers

  // Its slice is empty if the slot stands for none. All lanes of a sub-group must ask.
  template <class G> SEL_DEVICE Question<K> question(G &g, i64 slot) const {
    const auto [rest, target] = targets.divide(slot);
    const auto [multiple, row] = rows.divide(rest);
    const i64 place = multiple * above;
    Slice slice = slices.slice(row, group_at(g, place));
    const bool stands_for_it = place >= slice.first && place < slice.first + above;
    if (!stands_for_it || slice.length <= above || slice.length > up_to) slice.length = 0;
    return {slices, slice, int(target)};
  }

private:
  // Each lane makes a probe.
  template <class G> SEL_DEVICE i64 group_at(G &g, i64 place) const {
    i64 first = 0;
    for (i64 left = slices.groups; left > 1;) {
      const i64 step = ceil_div(left, kSubGroup), ahead = step * (g.lane() + 1);
      const bool has_begun = slices.starts[first + least(ahead, left)] <= place;
      const i64 passed = step * count_bits(g.ballot(has_begun & (ahead < left)));
      first += passed, left = least(step, left - passed);
    }
    return first;
  }
};

template <class K, class Real, template <class, class> class Statistic> struct Progress {
  Pass<K, Real> pass;
  Search<Statistic<K, Real>> search;
};

// What the three kernels are given.
template <class K, class Real, template <class, class> class Statistic> struct Passing {
  using State = Progress<K, Real, Statistic>;
  static_assert(sizeof(State) <= kProgressBytes);
  static constexpr bool kIsSpread = std::same_as<Statistic<K, Real>, Spread<K, Real>>;

  LongSlices<K> slots;
  Statistic<K, Real> statistic;
  Type type;
  Space space;
  int parts;
  bool is_first;

  struct Local {
    Histogram histogram;
    Slice slice;
    int target;
    State state;
    GroupFindings<Real, kIsSpread> found;
    u64 sums[kSubGroups];
    u32 listed; // survivors
  };

protected:
  SEL_FN State &progress(i64 slot) const { return static_cast<State *>(space.progress)[slot]; }
  SEL_FN Findings<Real> *findings(i64 slot) const {
    return static_cast<Findings<Real> *>(space.findings) + slot * parts;
  }

  // Brings the slot's slice and state to local memory, and says whether it needs another pass.
  // Most slots stand for no slice, so only one sub-group finds that out.
  template <class G> SEL_DEVICE bool resume(G &g, Local &local, i64 slot) const {
    if (g.sub_group() == 0) {
      const Question<K> asked = slots.question(g, slot);
      if (g.lane() == 0) take_up(local, slot, asked);
    }
    g.barrier();
    return local.state.pass.measure != Measure::none;
  }

  // It adds to the histogram in local memory, which this clears.
  template <class G> SEL_DEVICE Reader<G, K, Real, kIsSpread> reader(G &g, Local &local) const {
    for (int bin = g.id(); bin < kSelectBins; bin += kGroup) local.histogram.set(bin, 0);
    g.barrier();
    return {g, slots.slices, local.slice, type, local.state.pass, local.histogram};
  }

  // Given what this item found, and the histogram in local memory.
  template <class G> SEL_DEVICE void advance(G &g, Local &local, const Findings<Real> &own) const {
    local.found.gather(g, own); // its barrier also completes the histogram
    accumulate(g, local);
    if (g.id() == 0) {
      const Question<K> asked{slots.slices, local.slice, local.target};
      local.state.search.advance(statistic, asked, local.state.pass, local.found.merged(),
                                 [&](i64 bin) { return i64(local.histogram[bin]); });
    }
    g.barrier();
  }

private:
  SEL_DEVICE void take_up(Local &local, i64 slot, const Question<K> &asked) const {
    local.slice = asked.slice;
    local.target = asked.target;
    if (asked.slice.length == 0) {
      local.state.pass.measure = Measure::none;
    } else if (is_first) {
      local.state.search.start(statistic, asked, local.state.pass);
    } else {
      local.state = progress(slot);
    }
  }

  // Each bin gets the mass of all up to it.
  template <class G> static SEL_DEVICE void accumulate(G &g, Local &local) {
    constexpr int kBins = kSelectBins / kGroup;
    const int first = g.id() * kBins;
    u64 own = 0;
    for (int bin = first; bin < first + kBins; ++bin) own += local.histogram[bin];
    u64 sum = group_scan(g, own, local.sums);
    for (int bin = first; bin < first + kBins; ++bin)
      local.histogram.set(bin, sum += local.histogram[bin]);
    g.barrier();
  }
};

template <class K, class Real, template <class, class> class Statistic>
struct ReadPart : Passing<K, Real, Statistic> {
  using typename Passing<K, Real, Statistic>::Local;
  static constexpr int kResident = kResidentParts;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const u32 slot = u32(g.index()) / u32(this->parts), part = u32(g.index()) % u32(this->parts);
    if (!this->resume(g, local, slot)) return;
    // Gathering has a barrier, so the histogram is complete after it.
    local.found.gather(g, read(g, local, part));
    if (g.id() == 0) this->findings(slot)[part] = local.found.merged();
    if (kLists && g.id() == 0) this->space.listed[g.index()] = local.listed;
    for (int bin = g.id(); bin < kSelectBins; bin += kGroup) {
      Counter &counter = this->space.bins[i64(slot) * kSelectBins + bin];
      if (local.histogram.low[bin] != 0) add(g, counter, local.histogram.low[bin]);
      if (local.histogram.high[bin] != 0) g.global_add(&counter.high, local.histogram.high[bin]);
    }
  }

private:
  static constexpr bool kLists = !ReadPart::kIsSpread && sizeof(K) > 1; // one pass settles a byte
  static constexpr u32 kNoList = ~u32(0);

  template <class G> SEL_DEVICE Findings<Real> read(G &g, Local &local, int part) const {
    if constexpr (!kLists) {
      return this->reader(g, local).read(part, this->parts, Unheard{});
    } else {
      const Space &space = this->space;
      const i64 first = g.index() * space.capacity;
      const Survivors<K> survivors{static_cast<K *>(space.keys) + first, space.indices + first,
                                   space.capacity};
      const u32 listed = this->is_first ? kNoList : space.listed[g.index()];
      // The first pass may be repeated, or lead to a NaN, which lies outside its range.
      const Pass<K, Real> &pass = local.state.pass;
      const bool lists = listed > space.capacity && space.capacity != 0 && !this->is_first &&
                         !pass.weighs_all && !pass.is_detour && pass.measure == Measure::key;
      if (g.id() == 0) local.listed = lists ? 0 : listed;
      auto reader = this->reader(g, local);
      if (listed <= space.capacity) return reader.read(survivors, listed);
      return reader.read(part, this->parts, [&](const auto &share, u32 hits) SEL_INLINED {
        if (lists) survivors.append(g, local.listed, share, hits);
      });
    }
  }
};

template <class K, class Real, template <class, class> class Statistic>
struct Advance : Passing<K, Real, Statistic> {
  using typename Passing<K, Real, Statistic>::Local;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 slot = g.index();
    if (!this->resume(g, local, slot)) return;
    for (int bin = g.id(); bin < kSelectBins; bin += kGroup) {
      Counter &counter = this->space.bins[slot * kSelectBins + bin];
      local.histogram.set(bin, counter.value());
      counter = {0, 0};
    }
    Findings<Real> own = Findings<Real>::none();
    for (int part = g.id(); part < this->parts; part += kGroup)
      own.merge(this->findings(slot)[part]);
    this->advance(g, local, own);
    if (g.id() == 0) this->progress(slot) = local.state;
  }
};

template <class K, class Real, template <class, class> class Statistic>
struct Finish : Passing<K, Real, Statistic> {
  using typename Passing<K, Real, Statistic>::Local;
  static constexpr int kResident = kResidentParts;

  template <class G> SEL_DEVICE void operator()(G &group, Local &local) const {
    if (!this->resume(group, local, group.index())) return;
    for (u32 turn = 0; local.state.pass.measure != Measure::none; ++turn) {
      G g = group.afresh(turn);
      this->advance(g, local, this->reader(g, local).read(0, 1, Unheard{}));
    }
  }
};

} // namespace sel::statistics
