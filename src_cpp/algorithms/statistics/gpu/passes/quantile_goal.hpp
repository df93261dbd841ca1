// The goal of op::Quantiles. A measure is an element's key, and a rank counts mass.
//
// Masses depend on the largest weight. The first pass takes their scale from the sample, and is
// repeated if it finds another. It is repeated again if the total calls for a finer scale.
#pragma once

#include "algorithms/statistics/gpu/passes/panel.hpp"
#include "algorithms/statistics/quantiles.hpp"

namespace sel::statistics {

template <class K, class Real, bool Weighs> struct QuantileGoal {
  using Key = K;
  using Measure = K;
  using Value = K;
  static constexpr bool kWeighs = Weighs, kLocates = true, kHasSketch = false;
  static constexpr int kSearches = kPolicy.pass_searches;

  QuantileEpilogue<K, Real> quantiles;

  struct Progress {
    i64 total;
    int weight_shift;
    bool is_real, has_largest_weight, is_spoilt, has_negative_zero;
    // While a pick is located: its search, and its place among the ties of a stretch of the row.
    int located, index_shift;
    u64 tie, first_index;
  };

  // What an item finds in a pass.
  struct Reading {
    Span<Shuffled<K>> counted{kMaxKey<K>, 0};
    u64 heaviest = 0; // the largest magnitude in range
    u64 outside = 0;  // the same beyond it. Without weights, 1 if any element lies there
    u32 has_negative_zero = 0;
    Span<u64> indices{~u64(0), 0}; // of the ties that it located
  };

  struct Findings {
    Span<u64> counted; // the least and greatest key, or index
    u64 heaviest, outside;
    u32 has_negative_zero;

    template <class Visit> SEL_DEVICE void for_each_field(const Findings &other, Visit visit) {
      visit(counted.low, other.counted.low, TakeLeast{});
      visit(counted.high, other.counted.high, TakeGreatest{});
      visit(outside, other.outside, TakeGreatest{});
      visit(has_negative_zero, other.has_negative_zero, TakeGreatest{});
      if constexpr (Weighs) visit(heaviest, other.heaviest, TakeGreatest{});
    }
  };

  static SEL_DEVICE Findings findings(const Reading &own) {
    const auto keys = own.counted;
    const bool has_keys = keys.low <= keys.high;
    return {has_keys ? Span<u64>{keys.low, keys.high} : own.indices, own.heaviest, own.outside,
            own.has_negative_zero};
  }

  static SEL_DEVICE bool needs_findings(const PanelHeader &header) {
    return header.kind != PassKind::list;
  }

  static SEL_DEVICE const Codec<K> &codec(const Slices<K> &slices) { return slices.input.codec; }

  template <class G> SEL_DEVICE void prepare(const Panel<G, QuantileGoal> &panel) const {
    SliceState<QuantileGoal> &own = panel.own();
    own.progress = {};
    own.progress.is_real = own.pass.is_active;
    own.pass.range = {0, panel.slices.last_valid_key()};
  }

  static SEL_DEVICE K key_of(K key) { return key; }

  template <int N>
  SEL_DEVICE u32 measure(const Slices<K> &slices, const SliceState<QuantileGoal> &own,
                         bool is_opening, const K (&raws)[N], u32 kept, K (&keys)[N],
                         Reading &reading) const {
    if (is_opening && !quantiles.interpolates()) {
      const u32 zeros = mask_of(raws, [](K raw) { return raw == kSignBit<K>; });
      reading.has_negative_zero |= (zeros & kept) != 0;
    }
    slices.input.codec.encode(raws, keys, Unrolled<N>{});
    const K low = own.pass.range.low, span = own.pass.range.high - low;
    const u32 hits = kept & mask_of(keys, [&](K key) { return K(key - low) <= span; });
    if constexpr (!Weighs) reading.outside |= kept != hits;
    return hits;
  }

  template <class G> SEL_DEVICE bool open(const Panel<G, QuantileGoal> &panel) const {
    const bool is_active = panel.own().pass.is_active;
    if (panel.g.sub_group() == 0) {
      const bool repeats = panel.any_leader(panel.is_leader() && is_active && !take_total(panel));
      if (panel.members.item == 0) panel.local.header.repeats = repeats;
    }
    panel.g.barrier();
    if (Weighs && panel.local.header.repeats) return false;
    const Progress &progress = panel.own().progress;
    const int member = panel.members.member, target = target_of(panel);
    if (!panel.has_search() || target >= quantiles.query.count || progress.total == 0) return true;
    const Position position = quantiles.position(target, progress.total);
    const i64 rank = quantiles.interpolates() && member % 2 ? position.high : position.low;
    const Span<K> missing{kMaxKey<K>, kMaxKey<K>};
    panel.search(member) = PanelSearch<K>::of(progress.is_spoilt ? missing : panel.own().pass.range,
                                              progress.is_spoilt ? 0 : rank);
    panel.search(member).is_located = quantiles.interpolates();
    return true;
  }

  // The keys are known, so only indices can be left to find.
  template <class G> SEL_DEVICE PassKind next(const Panel<G, QuantileGoal> &panel) const {
    if (quantiles.interpolates()) return PassKind::none;
    SlicePass<K> &pass = panel.own().pass;
    if (panel.is_leader()) {
      const bool has_counted = panel.local.header.kind == PassKind::locate && pass.is_active;
      pass.is_active = (has_counted && !narrow_index(panel)) || start_locating(panel);
    }
    return panel.any_leader(panel.is_leader() && pass.is_active) ? PassKind::locate
                                                                 : PassKind::none;
  }

  // The member with a target's first search writes its result.
  template <class G> SEL_DEVICE void finish(const Panel<G, QuantileGoal> &panel) const {
    const Slice &slice = panel.own().slice;
    const Progress &progress = panel.own().progress;
    const int member = panel.members.member, target = target_of(panel);
    if (!panel.has_search() || target >= quantiles.query.count || !progress.is_real) return;
    if (quantiles.interpolates() && member % 2) return;
    if (progress.total == 0) return quantiles.write_empty(slice.out, target);
    const PanelSearch<K> &search = panel.search(member);
    if (quantiles.interpolates()) {
      return quantiles.write_between(slice.out, target, search.low, panel.search(member + 1).low,
                                     quantiles.position(target, progress.total));
    }
    const i64 index = search.is_located ? i64(search.rank) : 0;
    const K bits = search.is_located ? panel.slices.raw(slice, index)
                                     : quantiles.blender.codec.decode(search.low);
    quantiles.write_pick(slice.out, target, bits, index);
  }

private:
  template <class G> SEL_DEVICE int target_of(const Panel<G, QuantileGoal> &panel) const {
    return panel.local.header.first_target + (panel.members.member >> quantiles.interpolates());
  }

  // Returns whether the masses had the right scale. If not, it sets that.
  template <class G> SEL_DEVICE bool take_total(const Panel<G, QuantileGoal> &panel) const {
    Progress &progress = panel.own().progress;
    const Findings &found = panel.found();
    const bool is_spoilt = progress.is_spoilt = quantiles.is_spoilt(found.outside != 0);
    progress.has_negative_zero = found.has_negative_zero;
    progress.total = is_spoilt ? 1 : i64(panel.members.total());
    if constexpr (Weighs) {
      const WeightCodec &codec = panel.slices.weights.codec;
      const u64 largest = is_spoilt ? greatest(found.heaviest, found.outside) : found.heaviest;
      if (!codec.has_masses(largest)) return progress.total = 0, true;
      const int used = progress.weight_shift;
      int shift = progress.has_largest_weight ? used : codec.shift_for(largest);
      if (shift == used && !is_spoilt) shift = codec.refined(used, progress.total);
      progress.weight_shift = shift;
      progress.has_largest_weight = true;
      return shift == used || is_spoilt;
    }
    return true;
  }

  // Returns whether any pick is left whose index or bits only the slice has.
  template <class G> SEL_DEVICE bool start_locating(const Panel<G, QuantileGoal> &panel) const {
    auto &[slice, pass, progress] = panel.own();
    for (int member = progress.located; member < panel.shape.searches; ++member) {
      const PanelSearch<K> &search = panel.search(member);
      const bool is_plain_zero = search.low == codec(panel.slices).flip && !quantiles.indices &&
                                 !progress.has_negative_zero;
      if (search.is_located || is_plain_zero || !quantiles.needs_index(search.low)) continue;
      pass.range = {search.low, search.low};
      pass.reads_survivors = search.is_in_survivors;
      progress.located = member, progress.tie = search.rank, progress.first_index = 0;
      const int index_bits = bit_length(panel.slices.input.rows.length - 1);
      progress.index_shift = greatest(index_bits - panel.bin_bits(), 0);
      return true;
    }
    progress.located = panel.shape.searches;
    return false;
  }

  // Returns whether it has the index. Then so have all searches for the same element.
  template <class G> SEL_DEVICE bool narrow_index(const Panel<G, QuantileGoal> &panel) const {
    auto &[slice, pass, progress] = panel.own();
    const Span<u64> ties = panel.found().counted;
    u64 index = ties.high;
    if (ties.low < ties.high) {
      const int shift = progress.index_shift;
      index = progress.first_index += u64(panel.bin_of(progress.tie)) << shift;
      progress.index_shift = greatest(shift - panel.bin_bits(), 0);
      pass.reads_survivors = true;
      if (shift != 0) return false;
    }
    const u64 rank = panel.search(progress.located).rank;
    for (int member = progress.located; member < panel.shape.searches; ++member) {
      PanelSearch<K> &search = panel.search(member);
      if (search.is_located || search.low != pass.range.low || search.rank != rank) continue;
      search.rank = least<u64>(index, panel.slices.input.rows.length - 1);
      search.is_located = true;
    }
    return true;
  }
};

} // namespace sel::statistics
