// What a group does between two passes: each search takes what the last one found, and then the
// leaders set the next.
#pragma once

#include "algorithms/statistics/gpu/passes/panel.hpp"

namespace sel::statistics {

template <class G, class Goal> class PanelNarrowing {
public:
  using M = typename Goal::Measure;

  SEL_DEVICE PanelNarrowing(const Panel<G, Goal> &panel, const Goal &goal)
      : panel_(panel), goal_(goal), local_(panel.local), pass_(panel.own().pass) {}

  // Given the bins or the list, and the findings. It ends with a barrier.
  SEL_DEVICE void advance() const {
    const PassKind kind = local_.header.kind;
    if (kind != PassKind::list) panel_.add_up_bins();
    if (local_.header.is_opening && !goal_.open(panel_)) return;
    if (panel_.has_search() && pass_.is_active) update(panel_.search(panel_.members.member), kind);
    panel_.g.barrier();
    if (panel_.g.sub_group() == 0) set_next_pass(kind);
    panel_.g.barrier();
  }

private:
  static constexpr u32 kClaimed = Panel<G, Goal>::kClaimed;

  SEL_DEVICE void update(PanelSearch<M> &search, PassKind kind) const {
    const bool took_part = kind == PassKind::list ? search.claims : search.is_within(pass_.range);
    if (pass_.keeps_survivors) search.is_in_survivors = took_part;
    search.claims = false;
    if (!took_part || !search.is_open()) return;
    if (kind == PassKind::count) return shrink_to_bin(search);
    const u32 filled = panel_.cursor(search.owner);
    if (filled == 0 || filled > search.room) return;
    // A copy stays in registers.
    buckets::BucketSearch<M, u64> own = search;
    if constexpr (Goal::kWeighs) {
      const u64 *masses = local_.list.masses + search.first;
      own.finish(local_.list.keys + search.first, filled, [&](u32 i) { return masses[i]; });
    } else {
      own.finish(local_.list.keys + search.first, filled);
    }
    search.low = own.low, search.high = own.high, search.rank = own.rank;
  }

  SEL_DEVICE void shrink_to_bin(PanelSearch<M> &search) const {
    // Only an input that has changed can have too few elements.
    if (search.rank >= panel_.members.total()) return void(search.low = search.high);
    const int bin = panel_.bin_of(search.rank);
    const Span<M> keys = pass_.scale.keys_of_any(bin);
    const M lowest = M(panel_.found().counted.low), highest = M(panel_.found().counted.high);
    const M low = clamped(greatest(keys.low, lowest), search.low, search.high);
    search.high = clamped(least(keys.high, highest), low, search.high);
    search.low = low;
    const u32 count = local_.counts[panel_.word_of(bin)];
    search.bin = u16(bin);
    search.room = u16(count <= u32(panel_.shape.longest_list) ? count : 0);
    search.claims = search.is_open() && !panel_.shape.is_huge;
  }

  // Counts come first, so that one list pass can serve all slices.
  SEL_DEVICE void set_next_pass(PassKind last) const {
    PanelHeader &header = local_.header;
    const bool is_leader = panel_.is_leader();
    if (is_leader && last == PassKind::count && pass_.is_active) claim_bins();
    const Wish wish = is_leader ? own_wish() : Wish{};
    PassKind kind = panel_.any_leader(wish.kind == PassKind::count)  ? PassKind::count
                    : panel_.any_leader(wish.kind == PassKind::list) ? PassKind::list
                                                                     : PassKind::none;
    const bool is_answered = kind == PassKind::none;
    if (is_answered) {
      kind = goal_.next(panel_);
    } else if (is_leader) {
      pass_.is_active = wish.kind == kind;
      if (pass_.is_active) pass_.range = wish.range;
      if (pass_.is_active && kind == PassKind::count)
        panel_.count_evenly(wish.range, goal_.codec(panel_.slices));
      pass_.reads_survivors = wish.is_in_survivors;
    }
    if (is_leader) pass_.keeps_survivors = pass_.is_active && !pass_.reads_survivors;
    panel_.g.sub_barrier();
    if (panel_.members.item != 0) return;
    header.kind = kind;
    header.is_opening = is_answered && kind != PassKind::locate;
    header.is_first = false;
  }

  // The first search that claims a bin owns it, and makes room for its measures if there is any.
  // Several targets also claim bins that get no room, if one pass can then keep all as survivors.
  SEL_DEVICE void claim_bins() const {
    const bool wants_survivors =
        panel_.survivor_room != 0 && panel_.shape.targets > 1 && local_.header.is_first;
    int first = panel_.members.row * panel_.shape.slots_each;
    const int end = first + panel_.shape.slots_each;
    for (int member = 0; member < panel_.shape.searches; ++member) {
      PanelSearch<M> &search = panel_.search(member);
      if (!search.claims) continue;
      u32 &word = local_.counts[panel_.word_of(search.bin)];
      if (word < kClaimed) {
        if (first + search.room > end) search.room = 0;
        search.first = u16(first);
        first += search.room;
        word = kClaimed + panel_.item_of(member);
      }
      const PanelSearch<M> &owner = local_.searches[search.owner = u8(word - kClaimed)];
      search.first = owner.first, search.room = owner.room;
      search.claims = search.room != 0 || wants_survivors;
    }
  }

  // The pass that a slice needs next.
  struct Wish {
    PassKind kind = PassKind::none;
    Span<M> range{};
    bool is_in_survivors = false;
  };

  // A list of all claimed bins, or else a count of the first open range.
  SEL_DEVICE Wish own_wish() const {
    Wish wish;
    for (int member = 0; member < panel_.shape.searches; ++member) {
      const PanelSearch<M> &search = panel_.search(member);
      if (search.claims && wish.kind == PassKind::list) {
        wish.range = {least(wish.range.low, search.low), greatest(wish.range.high, search.high)};
        wish.is_in_survivors &= search.is_in_survivors;
      } else if (search.claims || (search.is_open() && wish.kind == PassKind::none)) {
        const PassKind kind = search.claims ? PassKind::list : PassKind::count;
        wish = {kind, {search.low, search.high}, search.is_in_survivors};
      }
    }
    return wish;
  }

  const Panel<G, Goal> &panel_;
  const Goal &goal_;
  PanelLocal<Goal> &local_;
  SlicePass<M> &pass_;
};

} // namespace sel::statistics
