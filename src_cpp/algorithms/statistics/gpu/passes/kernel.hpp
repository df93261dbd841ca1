// The kernel of the passes that panel.hpp describes. A group finds its panel (slots.hpp), samples
// it (sample.hpp), and then reads it (reader.hpp) and narrows its searches (narrowing.hpp) in
// turns.
//
// Groups that share a panel (sharing.hpp) make one such turn in each launch. If that is not enough,
// the last group of the last launch makes the rest alone.
#pragma once

#include "algorithms/statistics/gpu/passes/narrowing.hpp"
#include "algorithms/statistics/gpu/passes/reader.hpp"
#include "algorithms/statistics/gpu/passes/sample.hpp"
#include "algorithms/statistics/gpu/passes/sharing.hpp"
#include "algorithms/statistics/gpu/passes/slots.hpp"

namespace sel::statistics {

template <class Goal> struct PanelPasses {
  Slices<typename Goal::Key> slices;
  Goal goal;
  SliceSlots slots;
  PanelShape shape;
  SharedSpace space;
  int parts = 0;        // the groups of each slot, if they share its panel
  u32 shared_turns = 0; // then 1. If a compiler knew that, it would make a copy of the first turn
  bool is_first = true, is_last = true; // among the launches

  static constexpr int kResident = kResidentPanels;

  struct Local {
    PanelLocal<Goal> panel;
    SlotWork work;
    Arrival arrival;
  };

  template <class G> SEL_DEVICE void operator()(G &group, Local &local) const {
    if (slots.are_all_idle() || !resume(group, local)) return;
    u32 turn = 0;
    for (; local.panel.header.kind != PassKind::none; ++turn) {
      G g = group.afresh(turn);
      const bool shares = turn < shared_turns;
      if (!make_pass(g, local, shares, turn)) return;
      const Panel<G, Goal> panel = panel_of(g, local, shares, turn + 1);
      PanelNarrowing<G, Goal>(panel, goal).advance();
      if (!shares || is_last) continue;
      SharedPanel<G, Goal>(panel, space, sharers(g, local)).save();
      if (local.panel.header.kind != PassKind::none) return;
    }
    goal.finish(panel_of(group, local, false, turn));
  }

private:
  template <class G>
  SEL_DEVICE Panel<G, Goal> panel_of(G &g, Local &local, bool shares, u32 stage) const {
    return {g, local.panel, slices, shape, shares ? space.survivor_room : 0, stage};
  }

  template <class G> SEL_DEVICE i64 slot_of(G &g) const {
    return parts == 0 ? g.index() : u32(g.index()) / u32(parts);
  }

  template <class G> SEL_DEVICE Sharers sharers(G &g, const Local &local) const {
    return {slot_of(g) - local.work.earlier * slots.step(), slots.step(), local.work.count, parts};
  }

  // Returns whether this group has a pass to make. Most slots may stand for no slice, so only one
  // sub-group finds that out.
  template <class G> SEL_DEVICE bool resume(G &g, Local &local) const {
    if (g.sub_group() == 0) {
      const SlotWork work = slots.work_of(g, slices, slot_of(g));
      if (g.lane() == 0) local.work = work;
    }
    g.barrier();
    if (local.work.count == 0 || (local.work.earlier != 0 && parts == 0)) return false;
    const Panel<G, Goal> panel = panel_of(g, local, false, 0);
    if (!is_first) return SharedPanel<G, Goal>(panel, space, sharers(g, local)).restore();
    start(panel, local.work);
    return true;
  }

  // Past the last row, a panel has idle slices.
  template <class G>
  SEL_DEVICE void start(const Panel<G, Goal> &panel, const SlotWork &work) const {
    const int item = panel.members.item;
    if (item == 0)
      panel.local.header = {PassKind::count, true, true, false, work.batch * shape.targets};
    if (panel.has_search())
      panel.local.searches[item] = PanelSearch<typename Goal::Measure>::of({0, 0}, 0);
    if (panel.is_leader()) {
      const i64 row = work.panel * shape.slices + item, rows = slices.input.rows.count;
      panel.own().slice = slices.slice(least(row, rows - 1), work.group);
      panel.own().pass = {{}, {}, row < rows, false, false};
      panel.local.survivors[item] = 0;
      goal.prepare(panel);
    }
    panel.g.barrier();
    PanelSample<G, Goal>(panel, goal).set_first_pass();
  }

  // Returns whether this group goes on, with all that the pass has found. A lone group reads every
  // other pass backwards, since the cache has the end of its slices.
  template <class G> SEL_DEVICE bool make_pass(G &g, Local &local, bool shares, u32 turn) const {
    typename Goal::Findings found;
    {
      const Panel<G, Goal> panel = panel_of(g, local, shares, turn);
      PanelPart part{0, 1, nullptr, turn % 2 == 1};
      if (shares) {
        part = {local.work.earlier * parts + int(u32(g.index()) % u32(parts)),
                local.work.count * parts,
                space.survivors + g.index() * shape.slices * space.survivor_room, false};
      }
      found = Goal::findings(read_part(panel, goal, part));
    }
    const Panel<G, Goal> panel = panel_of(g, local, shares, turn + 2);
    if (shares || Goal::needs_findings(local.panel.header)) {
      panel.gather(found);
    } else {
      g.barrier();
    }
    if (!shares) return true;
    const Sharers all = sharers(g, local);
    const SharedPanel<G, Goal> shared(panel, space, all);
    if (!shared.hand_in(local.arrival)) return false;
    panel.gather(shared.findings_of_parts(Goal::findings({})));
    return true;
  }
};

} // namespace sel::statistics
