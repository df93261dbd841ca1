// Several groups share a long panel, with a launch for each pass. Each reads its part, and adds
// what it has found to the workspace. Whichever arrives last takes all of that, narrows the
// searches, and leaves the panel's state for the next launch. So no group waits for another.
//
// A group also keeps the indices of its elements that lie in a pass's range, its *survivors*. If
// they fit, later passes within that range read only those.
#pragma once

#include "algorithms/statistics/gpu/passes/panel.hpp"

namespace sel::statistics {

// The groups that share one panel. They are `parts` to a slot, in `count` slots that lie `step`
// apart, and meet in the first of those.
struct Sharers {
  i64 first_slot, step;
  int count, parts;
};

template <class G, class Goal> class SharedPanel {
public:
  using M = typename Goal::Measure;
  using Findings = typename Goal::Findings;

  static_assert(sizeof(PanelHeader) <= kHeaderBytes && sizeof(PanelSearch<M>) <= kSearchBytes);
  static_assert(sizeof(SliceState<Goal>) <= kSliceStateBytes && sizeof(Findings) <= kFindingsBytes);

  SEL_DEVICE SharedPanel(const Panel<G, Goal> &panel, const SharedSpace &space,
                         const Sharers &sharers)
      : panel_(panel), space_(space), sharers_(sharers), local_(panel.local),
        slot_(sharers.first_slot), item_(panel.members.item) {}

  // Returns whether the panel needs another pass. If so, it ends with a barrier.
  SEL_DEVICE bool restore() const {
    if (header().kind == PassKind::none) return false;
    exchange_state([](u32 &own, u32 saved) { own = saved; });
    if (panel_.is_leader()) local_.survivors[item_] = survivor_count();
    panel_.g.barrier();
    return true;
  }

  SEL_DEVICE void save() const {
    exchange_state([](u32 own, u32 &saved) { saved = own; });
  }

  // Returns whether this group is the last to arrive. Then it has the bins or the list of all.
  SEL_DEVICE bool hand_in(Arrival &arrival) const {
    const bool lists = local_.header.kind == PassKind::list;
    if (lists) {
      add_list();
    } else {
      add_bins();
    }
    if (panel_.is_leader()) {
      survivor_count() = local_.survivors[item_];
      findings_of(panel_.g.index()) = panel_.found();
    }
    if (!arrival.is_last(panel_.g, space_.arrivals + slot_, sharers_.count * sharers_.parts))
      return false;
    if (item_ == 0) space_.arrivals[slot_] = 0;
    if (lists) {
      take_list();
    } else {
      take_bins();
    }
    return true;
  }

  // For the last group: what some of the groups have found, with `none` as its start.
  SEL_DEVICE Findings findings_of_parts(Findings none) const {
    const u32 parts = sharers_.parts;
    for (u32 part = panel_.members.member; part < sharers_.count * parts;
         part += panel_.members.size) {
      const i64 group = (slot_ + part / parts * sharers_.step) * parts + part % parts;
      none.for_each_field(findings_of(group), [](auto &all, auto value, auto combine)
                                                  SEL_INLINED { all = combine(all, value); });
    }
    return none;
  }

private:
  static constexpr int kBins = PanelLocal<Goal>::kBins, kMassBins = PanelLocal<Goal>::kMassBins;

  SEL_DEVICE int all_searches() const { return panel_.shape.slices * panel_.shape.searches; }
  SEL_DEVICE PanelHeader &header() const {
    return static_cast<PanelHeader *>(space_.headers)[slot_];
  }
  SEL_DEVICE u32 &filled() const { return space_.filled[slot_ * all_searches() + item_]; }
  SEL_DEVICE M *keys() const {
    return static_cast<M *>(space_.keys) + slot_ * panel_.shape.slots();
  }
  SEL_DEVICE u64 *key_masses() const { return space_.key_masses + slot_ * panel_.shape.slots(); }

  SEL_DEVICE u32 &survivor_count() const {
    return space_.survivor_counts[panel_.g.index() * panel_.shape.slices + item_];
  }
  SEL_DEVICE Findings &findings_of(i64 group) const {
    return static_cast<Findings *>(
        space_.findings)[group * panel_.shape.slices + panel_.members.row];
  }

  // Calls copy(own, saved) for each word of the state. A barrier must part it from the state's use.
  template <class Copy> SEL_DEVICE void exchange_state(Copy copy) const {
    const auto exchange = [&]<class T>(T *own, void *all_saved, int count) SEL_INLINED {
      const int words = int(count * sizeof(T) / sizeof(u32));
      u32 *saved = static_cast<u32 *>(all_saved) + slot_ * words;
#pragma unroll 4
      for (int word = item_; word < words; word += kGroup)
        copy(reinterpret_cast<u32 *>(own)[word], saved[word]);
    };
    exchange(&local_.header, space_.headers, 1);
    exchange(local_.slices, space_.slices, panel_.shape.slices);
    exchange(local_.searches, space_.searches, all_searches());
    if constexpr (Goal::kHasSketch) exchange(local_.sketch, space_.sketches, kBins);
  }

  SEL_DEVICE void add_bins() const {
    flush_bins(panel_.g, local_.counts, kBins, [&](int word, u32 count) {
      panel_.g.global_add(&space_.counts[slot_ * kBins + word], count);
    });
    if (panel_.has_masses())
      local_.masses.add_to(panel_.g, item_, space_.masses + slot_ * kMassBins, kMassBins);
  }

  SEL_DEVICE void take_bins() const {
    u32 *counts = space_.counts + slot_ * kBins + item_;
    repeat(Unrolled<kBins / kGroup>{},
           [&](int j) { local_.counts[j * kGroup + item_] = counts[j * kGroup]; });
    repeat(Unrolled<kBins / kGroup>{}, [&](int j) { counts[j * kGroup] = 0; });
    if (panel_.has_masses())
      local_.masses.take_from(item_, space_.masses + slot_ * kMassBins, kMassBins);
  }

  // Each owner moves its own stretch of the list. A part has few elements of a bin that fits.
  SEL_DEVICE void add_list() const {
    if (!panel_.has_search() || panel_.cursor(item_) == 0) return;
    const PanelSearch<M> &owner = local_.searches[item_];
    const u32 count = panel_.cursor(item_), before = panel_.g.global_add(&filled(), count);
    for (u32 i = 0; i < count && before + i < owner.room; ++i) {
      keys()[owner.first + before + i] = local_.list.keys[owner.first + i];
      if constexpr (Goal::kWeighs)
        key_masses()[owner.first + before + i] = local_.list.masses[owner.first + i];
    }
  }

  SEL_DEVICE void take_list() const {
    if (panel_.has_search()) panel_.cursor(item_) = filled(), filled() = 0;
    for (int slot = item_; slot < panel_.shape.slots(); slot += kGroup) {
      local_.list.keys[slot] = keys()[slot];
      if constexpr (Goal::kWeighs) local_.list.masses[slot] = key_masses()[slot];
    }
  }

  const Panel<G, Goal> &panel_;
  const SharedSpace &space_;
  const Sharers &sharers_;
  PanelLocal<Goal> &local_;
  const i64 slot_;
  const int item_;
};

} // namespace sel::statistics
