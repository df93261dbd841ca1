// What an item does with its portion of one tile, in each kind of pass.
#pragma once

#include "algorithms/statistics/gpu/passes/panel.hpp"
#include "algorithms/statistics/gpu/slice_portion.hpp"

namespace sel::statistics {

template <class G, class Goal> class PanelTile {
public:
  using K = typename Goal::Key;
  using M = typename Goal::Measure;
  static constexpr int N = kPolicy.pass_items(greatest(sizeof(K), sizeof(M)));
  using Portion = SlicePortion<K, N>;

  SEL_DEVICE PanelTile(const Panel<G, Goal> &panel, const Goal &goal, const Portion &portion,
                       typename Goal::Reading &reading)
      : panel_(panel), goal_(goal), portion_(portion), reading_(reading), local_(panel.local),
        own_(panel.own()) {}

  SEL_DEVICE void take(u32 *survivors) {
    const PanelHeader &header = local_.header;
    u32 hits = goal_.measure(panel_.slices, own_, header.is_opening, portion_.keys, portion_.kept,
                             values_, reading_);
    if constexpr (Goal::kLocates) {
      // The range of several targets has many bins between the claimed ones.
      if (header.kind == PassKind::list && panel_.shape.targets > 1) {
        const Scale<M> scale = own_.pass.scale;
        hits &= mask_of(values_, [&](M m) SEL_INLINED { return word_at(scale, m) >= kClaimed; });
      }
    }
    if (own_.pass.keeps_survivors && panel_.survivor_room != 0) keep(survivors, hits);
    if (header.kind == PassKind::count) {
      count(hits);
      if constexpr (Goal::kWeighs) weigh(header.is_opening ? portion_.kept : hits, hits);
    } else if (header.kind == PassKind::list) {
      list(hits);
    } else if constexpr (Goal::kLocates) {
      locate(hits);
    }
  }

private:
  static constexpr int kBatch = least(N, 4); // measures whose bins are worked out together
  static constexpr int kWeighed = least(N, kPolicy.weighed_items(8)); // weights loaded together
  static constexpr int kBins = Panel<G, Goal>::kBins;
  static constexpr u32 kClaimed = Panel<G, Goal>::kClaimed;

  SEL_DEVICE u32 word_at(const Scale<M> &scale, M measure) const {
    return local_.counts[panel_.word_of(scale.bin(measure))];
  }

  // The count goes on beyond the room, to show that the survivors are of no use.
  SEL_DEVICE void keep(u32 *survivors, u32 hits) const {
    if (hits == 0) return;
    u32 slot = panel_.g.local_add(&local_.survivors[panel_.members.row], count_bits(hits));
    for (; hits != 0 && slot < panel_.survivor_room; hits &= hits - 1)
      survivors[slot++] = u32(portion_.index(lowest_bit(hits)));
  }

  // Elements that are no hits count into a word that is idle, since with a branch their additions
  // could not overlap. With weights, it leaves the hits' words for `weigh`.
  SEL_DEVICE void count(u32 hits) {
    const Scale<M> scale = own_.pass.scale;
    const int idle = kBins + panel_.members.item;
    auto &[lowest, highest] = reading_.counted;
#pragma unroll
    for (int first = 0; first < N; first += kBatch) {
      if ((hits >> first & low_bits(kBatch)) == 0) continue;
#pragma unroll
      for (int j = first; j < first + kBatch; ++j) {
        const bool is_hit = hits >> j & 1;
        const Shuffled<M> measure = Goal::key_of(values_[j]);
        words_[j] = panel_.word_of(scale.bin(measure));
        panel_.g.local_add(&local_.counts[is_hit ? words_[j] : idle], 1);
        if (is_hit) lowest = least(lowest, measure), highest = greatest(highest, measure);
      }
      if (!Goal::kWeighs && panel_.shape.is_huge) {
#pragma unroll
        for (int j = first; j < first + kBatch; ++j)
          local_.masses.add(panel_.g, words_[j], hits >> j & 1);
      }
    }
  }

  // It looks at the weights of the `wanted` elements, and adds up the masses of the hits.
  SEL_DEVICE void weigh(u32 wanted, u32 hits) {
    if (wanted == 0) return;
    const Weights &weights = panel_.slices.weights;
    const int shift = own_.progress.weight_shift;
    if (weights.type == Type::Float32)
      return weigh<u32>(wanted, hits, WeightCodec::Float32Masses(shift));
    weigh<u64>(wanted, hits, [&](u64 magnitude) { return weights.codec.mass(magnitude, shift); });
  }

  template <class Magnitude, class MassOf>
  SEL_DEVICE void weigh(u32 wanted, u32 hits, MassOf mass_of) {
    Magnitude heaviest = 0, outside = 0;
#pragma unroll
    for (int from = 0; from < N; from += kWeighed) {
      Magnitude magnitudes[kWeighed];
      portion_.weigh(wanted, from, magnitudes);
      // No branch and no wait lies between the additions. An element that does not count adds zero.
      int words[kWeighed];
      u32 carries[kWeighed];
#pragma unroll
      for (int j = 0; j < kWeighed; ++j) {
        const Magnitude magnitude = hits >> (from + j) & 1 ? magnitudes[j] : 0;
        outside = greatest(outside, Magnitude(magnitudes[j] - magnitude));
        heaviest = greatest(heaviest, magnitude);
        words[j] = magnitude != 0 ? words_[from + j] : panel_.members.item;
        const u64 mass = mass_of(magnitude);
        carries[j] = local_.masses.add_low(panel_.g, words[j], magnitude != 0 ? mass : 0);
      }
#pragma unroll
      for (int j = 0; j < kWeighed; ++j) local_.masses.add_high(panel_.g, words[j], carries[j]);
    }
    reading_.heaviest = greatest<u64>(reading_.heaviest, heaviest);
    reading_.outside = greatest<u64>(reading_.outside, outside);
  }

  SEL_DEVICE u64 mass_at(i64 index) const {
    if constexpr (Goal::kWeighs) {
      const Weights &weights = panel_.slices.weights;
      return weights.codec.mass(weights.magnitude(own_.slice.weights, index),
                                own_.progress.weight_shift);
    }
    return 1;
  }

  // An opening pass lists a whole range, in the place of the slice's first search.
  SEL_DEVICE void list(u32 hits) const {
    const bool is_whole = !Goal::kLocates && local_.header.is_opening;
    if (is_whole && panel_.search(0).room == 0) return;
    for (; hits != 0; hits &= hits - 1) {
      const M measure = Goal::key_of(item_at<N>(values_, lowest_bit(hits)));
      const u32 word = is_whole ? kClaimed + panel_.members.row : word_at(own_.pass.scale, measure);
      if (word < kClaimed) continue;
      const PanelSearch<M> &owner = local_.searches[word - kClaimed];
      const u32 filled = panel_.g.local_add(&panel_.cursor(word - kClaimed), 1);
      if (filled >= owner.room) continue;
      local_.list.keys[owner.first + filled] = measure;
      if constexpr (Goal::kWeighs)
        local_.list.masses[owner.first + filled] = mass_at(portion_.index(lowest_bit(hits)));
    }
  }

  // The hits are ties. Those within a stretch of the row are counted by their index.
  SEL_DEVICE void locate(u32 hits) {
    for (; hits != 0; hits &= hits - 1) {
      const u64 index = portion_.index(lowest_bit(hits));
      const u64 bin = (index - own_.progress.first_index) >> own_.progress.index_shift;
      const u64 mass = bin >> panel_.bin_bits() == 0 ? mass_at(index) : 0;
      if (mass == 0) continue;
      reading_.indices = {least(reading_.indices.low, index),
                          greatest(reading_.indices.high, index)};
      const int word = panel_.word_of(u32(bin));
      if (panel_.has_masses()) {
        local_.masses.add(panel_.g, word, mass);
      } else {
        panel_.g.local_add(&local_.counts[word], 1);
      }
    }
  }

  const Panel<G, Goal> &panel_;
  const Goal &goal_;
  const Portion &portion_;
  typename Goal::Reading &reading_;
  PanelLocal<Goal> &local_;
  const SliceState<Goal> &own_;
  typename Goal::Value values_[N];
  int words_[N] = {};
};

} // namespace sel::statistics
