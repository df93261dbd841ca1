#pragma once

#include "algorithms/groups/gpu/group_by_label/deal.hpp"
#include "primitives/gpu/walk.hpp"

namespace sel::group_by_label {

// SumCounts for one long list, of which each group takes a chunk. The first launch leaves each
// chunk's total, and the second starts from the totals of the chunks before its own.
struct SumInChunks {
  i64 *list;
  i64 size, chunk;
  u32 *totals;
  bool has_totals;

  struct Local {
    SumCounts::Local scan;
    TeamLocal team;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 first = g.index() * chunk, count = least(chunk, size - first);
    u32 own = 0;
    if (has_totals) {
      for (i64 earlier = g.id(); earlier < g.index(); earlier += kGroup) own += totals[earlier];
    } else {
#pragma unroll 4
      for (i64 i = g.id(); i < count; i += kGroup) own += u32(list[first + i]);
    }
    const u32 sum = Team<G>(g, local.team, kGroup).sum(own);
    if (!has_totals) {
      if (g.id() == 0) totals[g.index()] = sum;
      return;
    }
    const i64 end = SumCounts::scan(g, local.scan, list + first, count, sum);
    if (g.id() == 0 && first + count == size) list[size] = end;
  }
};

// The sums turn a group's count into its start. A move that adds to that leaves the group's end, so
// then group g counts in starts[g + 1].
template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::GroupByLabel> &job) {
  const i64 groups = job.request.groups, tiles = ceil_div(job.rows.length, kDealTile);
  const Space space = plan.space(job, job.workspace);
  i64 *const counts = job.request.starts.data + !plan.keeps_turns;
  const auto deal = [&](bool moves) {
    const Deal<K> common{Labels<K>(job), reinterpret_cast<Counter *>(counts),
                         Moved::elements_of(job), Moved::weights_of(job), moves};
    if (plan.seats_all) return backend.groups(DealSeated<K>{common, u32(groups)}, tiles, kGroup);
    backend.groups(DealCompeting<K>{common, plan.keeps_turns ? space.turns : nullptr}, tiles,
                   kGroup);
  };

  backend.zero(job.request.starts.data, (groups + 1) * sizeof(i64));
  deal(false);
  const i64 chunks = ceil_div(groups, plan.chunk);
  if (chunks > 1)
    backend.groups(SumInChunks{counts, groups, plan.chunk, space.totals, false}, chunks, kGroup);
  backend.groups(SumInChunks{counts, groups, plan.chunk, space.totals, true}, chunks, kGroup);
  deal(true);
}

} // namespace sel::group_by_label
