// The kernels for slices that are too long to sort on chip. They are read in passes (pass.hpp),
// each of which has these phases:
//
//   resume   finds the slot's slice (slots.hpp), and brings its state to local memory
//   read     reads the slice into a histogram, as the state's pass says (reader.hpp)
//   advance  sums the histogram up, and gives it to the search (search.hpp), which sets the next
//            pass or writes the results
//
// One work-group takes a long slice through all of its passes, in Finish. A slice that several
// work-groups share takes two launches for each pass: ReadPart reads, and Advance advances. Finish
// then makes any passes that remain.
#pragma once

#include "algorithms/statistics/gpu/plan.hpp"
#include "algorithms/statistics/gpu/reader.hpp"
#include "algorithms/statistics/gpu/slots.hpp"

namespace sel::statistics {

// All that lasts between two passes over one slot.
template <class K, class Real, template <class, class> class Statistic> struct SlotState {
  Pass<K, Real> pass; // the next one
  SliceSearch<Statistic<K, Real>> search;
};

// The arguments of the three kernels, and the phases that they share.
template <class K, class Real, template <class, class> class Statistic> struct SlicePasses {
  using State = SlotState<K, Real, Statistic>;
  static_assert(sizeof(State) <= kStateBytes);
  static constexpr bool kIsSpread = std::same_as<Statistic<K, Real>, SpreadEpilogue<K, Real>>;

  SliceSlots<K> slots;
  Statistic<K, Real> statistic;
  Type type;
  Space space;
  int parts;     // the work-groups of each slot
  bool is_first; // no launch has left a state yet

  struct Local {
    WideHistogram histogram;
    Slice slice;
    int target;
    SlotRun run;
    State state;
    GroupFindings<Real, kIsSpread> found;
    u64 sums[kSubGroups];
    u32 listed; // survivors
  };

protected:
  // Returns whether the slot needs another pass. Most stand for no slice, so only one sub-group
  // finds that out. If it `helps`, it takes part in the slice that an earlier slot stands for too.
  template <class G>
  SEL_DEVICE bool resume(G &g, Local &local, i64 slot, bool helps = false) const {
    if (slots.are_all_idle()) return false;
    if (g.sub_group() == 0) {
      SlotRun run;
      Question<K> asked = slots.question(g, slot, run);
      if (run.earlier != 0 && !helps) asked.slice.length = 0;
      if (g.lane() == 0) local.run = run, load_state(local, first_of(slot, run), asked);
    }
    g.barrier();
    return local.state.pass.measure != Measure::none;
  }

  // The reader of the next pass, with an empty histogram.
  template <class G> SEL_DEVICE Reader<G, K, Real, kIsSpread> reader(G &g, Local &local) const {
    local.histogram.clear(g, g.id(), kSelectBins);
    return {g, slots.slices, local.slice, type, local.state.pass, local.histogram};
  }

  // Given what this item found, and the histogram in local memory.
  template <class G> SEL_DEVICE void advance(G &g, Local &local, const Findings<Real> &own) const {
    local.found.gather(g, own); // its barrier also completes the histogram
    make_cumulative(g, local);
    if (g.id() == 0) {
      const Question<K> asked{slots.slices, local.slice, local.target};
      local.state.search.advance(statistic, asked, local.state.pass, local.found.merged(),
                                 [&](i64 bin) { return i64(local.histogram[bin]); });
    }
    g.barrier();
  }

  SEL_FN i64 first_of(i64 slot, SlotRun run) const { return slot - run.earlier * slots.step(); }

  // What the work-groups that share a slice leave in the workspace.
  SEL_FN State &saved_state(i64 slot) const { return static_cast<State *>(space.states)[slot]; }
  SEL_FN Counter *shared_bins(i64 slot) const { return space.bins + slot * kSelectBins; }
  SEL_FN Findings<Real> *findings_of_parts(i64 slot) const {
    return static_cast<Findings<Real> *>(space.findings) + slot * parts;
  }

private:
  SEL_DEVICE void load_state(Local &local, i64 slot, const Question<K> &asked) const {
    local.slice = asked.slice;
    local.target = asked.target;
    if (asked.slice.length == 0) {
      local.state.pass.measure = Measure::none;
    } else if (is_first) {
      local.state.search.start(statistic, asked, local.state.pass);
    } else {
      local.state = saved_state(slot);
    }
  }

  // Each bin gets the mass of all up to it.
  template <class G> static SEL_DEVICE void make_cumulative(G &g, Local &local) {
    WideHistogram &histogram = local.histogram;
    const auto mass = [&](int bin) SEL_INLINED { return histogram[bin]; };
    scan_bins(g, histogram.kEach, mass, local.sums).for_each(mass, [&](Bin<u64> bin) SEL_INLINED {
      histogram.set(bin.index, bin.before + bin.count);
    });
    g.barrier();
  }
};

// A work-group for each part of each slot. It adds to the bins of its slice's first slot, and
// leaves its findings.
template <class K, class Real, template <class, class> class Statistic>
struct ReadPart : SlicePasses<K, Real, Statistic> {
  using typename SlicePasses<K, Real, Statistic>::Local;
  static constexpr int kResident = kResidentParts;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const u32 slot = u32(g.index()) / u32(this->parts), part = u32(g.index()) % u32(this->parts);
    if (!this->resume(g, local, slot, true)) return;

    // Its barrier also completes the histogram.
    local.found.gather(
        g, read(g, local, local.run.earlier * this->parts + part, local.run.count * this->parts));

    if (g.id() == 0) this->findings_of_parts(slot)[part] = local.found.merged();
    if (kHasSurvivors && g.id() == 0) this->space.listed[g.index()] = local.listed;
    local.histogram.add_to(g, g.id(), this->shared_bins(this->first_of(slot, local.run)),
                           kSelectBins);
  }

private:
  static constexpr bool kHasSurvivors =
      !ReadPart::kIsSpread && sizeof(K) > 1; // one pass settles a byte
  static constexpr u32 kNoList = ~u32(0);

  // From the survivors of an earlier pass, if they fitted in their list. Otherwise from the slice,
  // and then it tries to list them.
  template <class G> SEL_DEVICE Findings<Real> read(G &g, Local &local, int part, int parts) const {
    if constexpr (!kHasSurvivors) {
      return this->reader(g, local).read(part, parts, IgnoreHits{});
    } else {
      const Space &space = this->space;
      const i64 first = g.index() * space.capacity;
      const Survivors<K> survivors{static_cast<K *>(space.keys) + first, space.indices + first,
                                   space.capacity};
      const u32 listed = this->is_first ? kNoList : space.listed[g.index()];
      const bool has_list = listed <= space.capacity;
      const bool makes_list =
          !has_list && space.capacity != 0 && bounds_later_passes(local.state.pass);
      if (g.id() == 0) local.listed = makes_list ? 0 : listed;
      auto reader = this->reader(g, local);
      if (has_list) return reader.read(survivors, listed);
      return reader.read(part, parts, [&](const auto &portion, u32 hits) SEL_INLINED {
        if (makes_list) survivors.append(g, local.listed, portion, hits);
      });
    }
  }

  // Whether no later pass looks outside this one's range. The first may be repeated, or lead to a
  // NaN, which lies outside it.
  SEL_DEVICE bool bounds_later_passes(const Pass<K, Real> &pass) const {
    return !this->is_first && !pass.weighs_all && !pass.is_detour && pass.measure == Measure::key;
  }
};

// A work-group for each slot. It takes what ReadPart left, and leaves the slot's state.
template <class K, class Real, template <class, class> class Statistic>
struct Advance : SlicePasses<K, Real, Statistic> {
  using typename SlicePasses<K, Real, Statistic>::Local;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 slot = g.index();
    if (!this->resume(g, local, slot)) return;

    local.histogram.take_from(g.id(), this->shared_bins(slot), kSelectBins);
    Findings<Real> own = Findings<Real>::none();
    for (u32 part = g.id(), each = this->parts; part < local.run.count * each; part += kGroup)
      own.merge(this->findings_of_parts(slot + part / each * this->slots.step())[part % each]);

    this->advance(g, local, own);
    if (g.id() == 0) this->saved_state(slot) = local.state;
  }
};

// A work-group for each slot, which reads and advances until the results are written.
template <class K, class Real, template <class, class> class Statistic>
struct Finish : SlicePasses<K, Real, Statistic> {
  using typename SlicePasses<K, Real, Statistic>::Local;
  static constexpr int kResident = kResidentParts;

  template <class G> SEL_DEVICE void operator()(G &group, Local &local) const {
    if (!this->resume(group, local, group.index())) return;
    for (u32 turn = 0; local.state.pass.measure != Measure::none; ++turn) {
      G g = group.afresh(turn);
      this->advance(g, local, this->reader(g, local).read(0, 1, IgnoreHits{}));
    }
  }
};

} // namespace sel::statistics
