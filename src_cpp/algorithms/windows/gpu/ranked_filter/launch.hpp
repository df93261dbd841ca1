#pragma once

#include "algorithms/windows/gpu/ranked_filter/results.hpp"
#include "primitives/gpu/bin_sort.hpp"
#include "primitives/upload.hpp"

namespace sel::ranked_filter {

template <class K, class Results> struct FilterInRounds {
  using E = typename Span<K>::E;

  static constexpr int kItems = kPolicy.span_items(sizeof(K)), kRoom = capacity(sizeof(K));
  static constexpr int kListed = kPolicy.span_listed(sizeof(K));
  static constexpr int kResident = 3;
  using Sorter = BinSort<E, kItems>;

  Windows<K> windows;
  int samples, step;

  struct Local {
    Sorter sorter;
    u32 bounds[kGroup]; // the places of the sample's entries at which rounds may start, in order
    Reachable<kListed> lists[kSubGroups];
    u32 count, valid_bounds;
    Votes votes;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Span<K> span(g, windows);
    Results results;
    // A round takes the entries from `low` up to bound number `end`, or to `high` if that is less.
    E low = span.first(), high = span.last();
    int start = 0, end = kGroup;
    bool is_sampling = samples > 0, has_started = false;

    for (int turn = 0;; ++turn) {
      g = g.afresh(turn);
      if (g.id() == 0) {
        local.count = samples == 0 ? windows.span.product() : is_sampling ? samples * kGroup : 0;
        local.valid_bounds = 0;
      }
      g.barrier();
      const bool has_missing = local.votes.any(g, gather(g, local, span, is_sampling, low, high));
      const int count = int(local.count);
      sort(g, local, least(count, kRoom));

      if (is_sampling) {
        is_sampling = false;
        start = choose_start(g, local, span);
        end = start + step;
        low = bound(local, span, start);
        high = bound(local, span, end);
        g.barrier();
        continue;
      }
      if (count > kRoom) { // the sample was misleading, so this round stops short
        high = local.sorter.tile[kRoom / 2];
        continue;
      }

      if (!has_started) results.start(g, span, has_missing, start > 0, low);
      has_started = true;
      Members members(g, span, local.sorter.tile, count, local.lists[g.sub_group()]);
      results.take(g, span, members);
      if (samples == 0) break;

      const bool is_short = high < bound(local, span, end);
      bool goes_on = local.votes.any(g, results.is_open()) && (is_short || end < kGroup);
      low = high;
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
      if (!goes_on) break;
      high = bound(local, span, end);
    }
    results.finish(g, span);
  }

private:
  // Fills the tile with the sample or with a round's entries.
  template <class G>
  SEL_DEVICE bool gather(G &g, Local &local, const Span<K> &span, bool is_sampling, E low,
                         E high) const {
    if (!is_sampling)
      return span.template collect<kRoom>(g, low, high, local.sorter.tile, local.count);
#pragma unroll 1
    for (int slot = g.id(); slot < samples * kGroup; slot += kGroup)
      local.sorter.tile[slot] = span.sample(slot, samples * kGroup);
    return false;
  }

  template <class G> SEL_DEVICE void sort(G &g, Local &local, int count) const {
    E entries[kItems];
#pragma unroll
    for (int j = 0; j < kItems; ++j)
      entries[j] = local.sorter.tile[clamped(Share<kItems>::slot(g, j), 0, greatest(count - 1, 0))];
    g.barrier();
    if (count > 0) local.sorter.sort(g, entries, count);
  }

  // Keeps the bounds of the sorted sample, and returns the one that the first round starts at.
  template <class G> SEL_DEVICE int choose_start(G &g, Local &local, const Span<K> &span) const {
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
  SEL_DEVICE E bound(const Local &local, const Span<K> &span, int number) const {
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
