#pragma once

#include "algorithms/windows/gpu/ranked_filter/results.hpp"
#include "primitives/gpu/bin_sort.hpp"
#include "primitives/upload.hpp"

namespace sel::ranked_filter {

template <class K, class Results> struct FilterInRounds {
  using E = typename TileSpan<K>::E;

  static constexpr int kItems = items_of(sizeof(K), Results::kNeedsAll), kRoom = kItems * kGroup;
  static constexpr int kListed = kPolicy.span_listed(sizeof(K));
  static constexpr int kResident = sizeof(K) == 8 ? 3 : 4;
  using Sorter = BinSort<E, kItems>;

  Windows<K> windows;
  int samples, step;

  // A round takes the entries in [low, high). It is in local memory, which spares the registers,
  // and lets all items agree on it even if the input changes.
  struct SortRound {
    E low, high;
    int start;     // the bound at which the first round starts
    int end;       // the bound that `high` is,
    bool is_short; // unless the round stops short of that
    u32 count;
  };

  struct Local {
    Sorter sorter;
    u32 bounds[kGroup]; // the places of the sample's entries at which rounds may start, in order
    Reachable<kListed> lists[kSubGroups];
    SortRound round;
    u32 valid_bounds;
    Votes votes;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    TileSpan<K> span(g, windows);
    Results results;
    const SortRound &round = local.round;
    bool is_sampling = samples > 0, has_started = false;
    if (g.id() == 0) local.valid_bounds = 0;
    begin(g, local,
          {span.first(), span.last(), 0, kGroup, false,
           u32(is_sampling ? samples * kGroup : windows.span.product())});

    for (int turn = 0;; ++turn) {
      g = g.afresh(turn);
      const bool has_missing = local.votes.any(g, gather(g, local, span, is_sampling));
      const int count = int(round.count);
      sort(g, local, least(count, kRoom));

      SortRound next{};
      if (is_sampling) {
        is_sampling = false;
        const int start = choose_start(g, local, span);
        next = {bound(local, span, start),
                bound(local, span, start + step),
                start,
                start + step,
                false,
                0};
      } else if (count > kRoom) { // the sample was misleading, so this round stops short
        next = {round.low, local.sorter.tile[kRoom / 2], round.start, round.end, true, 0};
      } else {
        if (!has_started) results.start(g, span, has_missing, round.start > 0, round.low);
        has_started = true;
        BlockMembers members(g, span, local.sorter.tile, count, local.lists[g.sub_group()]);
        results.take(g, span, members);
        if (samples == 0 || !go_on(g, local, span, results, next)) break;
      }
      g.barrier();
      begin(g, local, next);
    }
    results.finish(g, span);
  }

private:
  template <class G> SEL_DEVICE void begin(G &g, Local &local, const SortRound &round) const {
    if (g.id() == 0) local.round = round;
    g.barrier();
  }

  // Sets the round after a complete one. Returns false if no result needs another.
  template <class G>
  SEL_DEVICE bool go_on(G &g, Local &local, TileSpan<K> &span, Results &results,
                        SortRound &next) const {
    const int start = local.round.start;
    int end = local.round.end;
    E low = local.round.high;
    const bool is_short = local.round.is_short;
    bool goes_on = local.votes.any(g, results.is_open()) && (is_short || end < kGroup);
    end += is_short ? 0 : step;
    if constexpr (!Results::kNeedsAll) {
      if (!goes_on && !span.goes_down) {
        g.barrier();
        results.turn(g, span);
        span.goes_down = true;
        goes_on = local.votes.any(g, results.is_open()) && start > 0;
        low = bound(local, span, kGroup - start);
        end = kGroup - start + step;
      }
    }
    next = {low, bound(local, span, end), start, end, false, 0};
    return goes_on;
  }

  // Fills the tile with the sample or with a round's entries. Returns as TileSpan::collect does.
  template <class G>
  SEL_DEVICE bool gather(G &g, Local &local, const TileSpan<K> &span, bool is_sampling) const {
    SortRound &round = local.round;
    if (!is_sampling)
      return span.template collect<kRoom>(g, round.low, round.high, local.sorter.tile, round.count);
#pragma unroll 1
    for (u32 slot = g.id(); slot < round.count; slot += kGroup)
      local.sorter.tile[slot] = span.sample(slot, round.count);
    return false;
  }

  template <class G> SEL_DEVICE void sort(G &g, Local &local, int count) const {
    if constexpr (sizeof(K) == 8 && kItems == 4) { // then a merge sort fits the registers better
      local.sorter.tile.sort(g, count);
      return g.barrier();
    }
    E entries[kItems];
#pragma unroll
    for (int j = 0; j < kItems; ++j)
      entries[j] = local.sorter.tile[clamped(Share<kItems>::slot(g, j), 0, greatest(count - 1, 0))];
    g.barrier();
    if (count > 0) local.sorter.sort(g, entries, count);
  }

  // Keeps the bounds of the sorted sample, and returns the one that the first round starts at.
  template <class G>
  SEL_DEVICE int choose_start(G &g, Local &local, const TileSpan<K> &span) const {
    const Filtering<K> &filtering = windows.filtering;
    const E own = local.sorter.tile[g.id() * samples];
    local.bounds[g.id()] = span.place_of(own);
    const u32 valid = g.sum(u32(!filtering.lines.is_missing(own.key())));
    if (g.lane() == 0) g.local_add(&local.valid_bounds, valid);
    g.barrier();
    if (Results::kNeedsAll) return 0;
    const int expected = int(filtering.percentile.rank(local.valid_bounds));
    return clamped(expected - step / 2, 0, greatest(kGroup - step, 0));
  }

  // In the direction that the rounds go. Bound 0 lies before all entries, and bound kGroup after.
  SEL_DEVICE E bound(const Local &local, const TileSpan<K> &span, int number) const {
    if (number == 0) return span.first();
    if (number >= kGroup) return span.last();
    const E own = span.entry_at(local.bounds[span.goes_down ? kGroup - number : number]);
    // A bound's own element belongs to the round above it, whichever way the rounds go.
    return E::of(own.key(), own.index() + span.goes_down);
  }
};

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Filter> &job) {
  const op::Filter &request = job.request;
  u64 *table = plan.table ? static_cast<u64 *>(job.workspace) : nullptr;
  if (table) upload(backend, *plan.table, table);
  const auto narrowed = [](Triple<i64> sizes) {
    return Triple<int>{int(sizes.z), int(sizes.y), int(sizes.x)};
  };
  const Triple<i64> span = span_of(request, plan.results);
  const Windows<K> windows{
      Filtering<K>(job),
      Tiling(job, plan.results),
      plan.blocks,
      narrowed(span),
      place_in(narrowed(span), kGroup),
      PackedPlaces(span),
      {table, narrowed(window_of(request)), int(table_pitch(request.window.x.size))}};
  const auto launch_as = [&]<class Results>(std::type_identity<Results>) {
    backend.groups(FilterInRounds<K, Results>{windows, plan.samples, plan.step},
                   windows.tiling.count(), kGroup);
  };
  if (request.percentile) return launch_as(std::type_identity<Percentiles<K>>{});
  launch_as(std::type_identity<Modes<K>>{});
}

} // namespace sel::ranked_filter
