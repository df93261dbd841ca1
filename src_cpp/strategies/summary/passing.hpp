// The kernels for long and giant slices. A *slot* is one target of one such slice.
//
// For a giant, ReadPart and Advance take turns. The first adds to the slot's bins and leaves each
// part's findings. The second consumes and clears those, and leaves the slot's progress. Finish
// makes any passes that remain, in one group. For a long slice, it is the only launch.
#pragma once

#include "strategies/summary/plan.hpp"
#include "strategies/summary/reader.hpp"
#include "strategies/summary/search.hpp"

namespace sel::summary {

// The slices that are longer than `above`, and no longer than `up_to`. Such a group of elements
// covers a multiple of `above` in its row. The first of those stands for it, so there need be no
// list of them.
template <class K> struct LongSlices {
  Slices<K> slices;
  i64 above, up_to;
  Divisor targets, rows; // their numbers

  // Its slice is empty if the slot stands for none.
  SEL_FN Question<K> operator[](i64 slot) const {
    const auto [rest, target] = targets.divide(slot);
    const auto [multiple, row] = rows.divide(rest);
    const i64 place = multiple * above;
    const i64 group =
        partition_point(slices.groups - 1, [&](i64 g) { return slices.starts[g + 1] <= place; });
    Slice slice = slices.slice(row, group);
    const bool stands_for_it = place >= slice.first && place < slice.first + above;
    if (!stands_for_it || slice.length <= above || slice.length > up_to) slice.length = 0;
    return {slices, slice, int(target)};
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

  LongSlices<K> slots;
  Statistic<K, Real> statistic;
  Type type;
  Space space;
  int parts;
  bool is_first;

  struct Local {
    Histogram histogram;
    State state;
    TeamLocal team;
    u64 sums[kSubGroups];
  };

protected:
  SEL_FN State &progress(i64 slot) const { return static_cast<State *>(space.progress)[slot]; }
  SEL_FN Findings<Real> *findings(i64 slot) const {
    return static_cast<Findings<Real> *>(space.findings) + slot * parts;
  }

  // Brings the slot's state to local memory, and says whether it needs another pass.
  template <class G>
  SEL_DEVICE bool resume(G &g, Local &local, i64 slot, const Question<K> &asked) const {
    if (g.id() == 0 && is_first) {
      local.state.search.start(statistic, asked, local.state.pass);
    } else if (g.id() == 0) {
      local.state = progress(slot);
    }
    g.barrier();
    return local.state.pass.measure != Measure::none;
  }

  // Leaves the part's histogram in local memory, and gives what this item found.
  template <class G>
  SEL_DEVICE Findings<Real> read(G &g, Local &local, const Slice &slice, int part, int of) const {
    for (int bin = g.id(); bin < kSelectBins; bin += kGroup) local.histogram.set(bin, 0);
    g.barrier();
    constexpr bool kIsSpread = std::same_as<Statistic<K, Real>, Spread<K, Real>>;
    return Reader<G, K, Real, kIsSpread>(g, slots.slices, slice, type, local.state.pass,
                                         local.histogram)
        .read(part, of);
  }

  // Given what this item found, and the histogram in local memory.
  template <class G>
  SEL_DEVICE void advance(G &g, Local &local, const Question<K> &asked,
                          const Findings<Real> &own) const {
    Team<G> team(g, local.team, kGroup);
    const Findings<Real> found = merged(team, own); // its barriers also complete the histogram
    accumulate(g, local);
    if (g.id() == 0) {
      local.state.search.advance(statistic, asked, local.state.pass, found,
                                 [&](i64 bin) { return i64(local.histogram[bin]); });
    }
    g.barrier();
  }

private:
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
    const Question<K> asked = this->slots[slot];
    if (asked.slice.length == 0 || !this->resume(g, local, slot, asked)) return;
    Team<G> team(g, local.team, kGroup);
    // Merging has barriers, so the histogram is complete after it.
    const Findings<Real> found = merged(team, this->read(g, local, asked.slice, part, this->parts));
    if (g.id() == 0) this->findings(slot)[part] = found;
    for (int bin = g.id(); bin < kSelectBins; bin += kGroup) {
      Counter &counter = this->space.bins[i64(slot) * kSelectBins + bin];
      if (local.histogram.low[bin] != 0) add(g, counter, local.histogram.low[bin]);
      if (local.histogram.high[bin] != 0) g.global_add(&counter.high, local.histogram.high[bin]);
    }
  }
};

template <class K, class Real, template <class, class> class Statistic>
struct Advance : Passing<K, Real, Statistic> {
  using typename Passing<K, Real, Statistic>::Local;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 slot = g.index();
    const Question<K> asked = this->slots[slot];
    if (asked.slice.length == 0 || !this->resume(g, local, slot, asked)) return;
    for (int bin = g.id(); bin < kSelectBins; bin += kGroup) {
      Counter &counter = this->space.bins[slot * kSelectBins + bin];
      local.histogram.set(bin, counter.value());
      counter = {0, 0};
    }
    Findings<Real> own = Findings<Real>::none();
    for (int part = g.id(); part < this->parts; part += kGroup)
      own.merge(this->findings(slot)[part]);
    this->advance(g, local, asked, own);
    if (g.id() == 0) this->progress(slot) = local.state;
  }
};

template <class K, class Real, template <class, class> class Statistic>
struct Finish : Passing<K, Real, Statistic> {
  using typename Passing<K, Real, Statistic>::Local;
  static constexpr int kResident = kResidentParts;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Question<K> asked = this->slots[g.index()];
    if (asked.slice.length == 0 || !this->resume(g, local, g.index(), asked)) return;
    do {
      this->advance(g, local, asked, this->read(g, local, asked.slice, 0, 1));
    } while (local.state.pass.measure != Measure::none);
  }
};

} // namespace sel::summary
