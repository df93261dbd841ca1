// An item's kRows results, while the rounds show it the members of their windows in order.
#pragma once

#include "algorithms/windows/gpu/ranked_filter/members.hpp"
#include "primitives/nth_bit.hpp"

namespace sel::ranked_filter {

template <class K> class Percentiles {
public:
  static constexpr bool kNeedsAll = false;
  using E = typename TileSpan<K>::E;

  // Before the first round, which starts at `low`.
  template <class G>
  SEL_DEVICE void start(G &g, const TileSpan<K> &span, bool has_missing, bool has_low, E low) {
    const Filtering<K> &filtering = span.windows.filtering;
    const int rows = span.rows(g);
    repeat(Unrolled<kRows>{}, [&](int row) { left_[row] = filtering.rank; });
    // One loop serves both counts, so that the code for them is there once.
#pragma unroll 1
    for (int turn = !has_missing; turn <= int(has_low); ++turn) {
      g = g.afresh(turn + span.windows.blocks.x);
      int counts[kRows];
      span.count_below(g, turn == 0 ? E::of(kMaxKey<K>, 0) : low, counts);
#pragma unroll 1
      for (int row = 0; row < kRows; ++row) {
        const int own = item_at<kRows>(counts, row);
        set(row,
            turn == 0 ? int(filtering.percentile.rank(own)) : item_at<kRows>(left_, row) - own);
      }
    }
    repeat(Unrolled<kRows>{}, [&](int row) { left_[row] = row < rows ? left_[row] : kDone; });
  }

  // Whether a result lies beyond the rounds so far.
  SEL_DEVICE bool is_open() const {
    return greatest(greatest(left_[0], left_[1]), greatest(left_[2], left_[3])) >= 0;
  }

  // From here on the rounds go down from the first one. A result that is open by now has met an
  // input that changed.
  template <class G> SEL_DEVICE void turn(G &g, const TileSpan<K> &span) {
#pragma unroll 1
    for (int row = 0; row < kRows; ++row) {
      const int left = item_at<kRows>(left_, row);
      if (left >= 0) span.write_bits(g, row, 0);
      set(row, left >= 0 || left < kDone / 2 ? kDone : ~left);
    }
  }

  template <class G> SEL_DEVICE void finish(G &g, const TileSpan<K> &span) { turn(g, span); }

  template <class G, class Listed>
  SEL_DEVICE void take(G &g, const TileSpan<K> &span, Listed &members) {
    while (g.ballot(is_open()) != 0 && members.list_more(g)) {
      // For a result that has been found, the word of members that has it. Its `left_` then is
      // kDone plus that word's first element plus the word's members before the result.
      u32 found[kRows] = {};
#pragma unroll 1
      for (int first = 0; first < members.count && g.ballot(is_open()) != 0; first += kWord) {
        u32 words[kRows];
        g = g.afresh(first);
        members.find(g, first, words);
        repeat(Unrolled<kRows>{}, [&](int row) SEL_INLINED {
          const u32 word = words[row], earlier = found[row];
          const int left = left_[row], count = count_bits(word);
          const bool is_here = u32(left) < u32(count);
          found[row] = is_here ? word : earlier;
          left_[row] = is_here ? kDone + first + left : left < 0 ? left : left - count;
        });
      }
#pragma unroll 1
      for (int row = 0; row < kRows; ++row) {
        g = g.afresh(members.count + row);
        const u32 word = item_at<kRows>(found, row), at = item_at<kRows>(left_, row) - u32(kDone);
        if (word != 0) span.write(g, row, members[at / kWord * kWord + nth_bit(word, at % kWord)]);
      }
    }
  }

private:
  static constexpr int kDone = std::numeric_limits<int>::min();
  static_assert(kRows == 4);

  SEL_DEVICE void set(int row, int left) {
    repeat(Unrolled<kRows>{}, [&](int i) { left_[i] = i == row ? left : left_[i]; });
  }

  // The members that are still to come before the result. It is negative if the result lies below
  // the first round.
  int left_[kRows] = {};
};

// Equal keys come one after another, so each result counts its members in each run of them.
template <class K> class Modes {
public:
  static constexpr bool kNeedsAll = true;
  using E = typename TileSpan<K>::E;

  template <class G> SEL_DEVICE void start(G &, const TileSpan<K> &, bool, bool, E) {}
  SEL_DEVICE bool is_open() const { return true; }

  template <class G> SEL_DEVICE void finish(G &g, const TileSpan<K> &span) {
    const K missing = span.windows.filtering.lines.codec.decode(kMaxKey<K>);
#pragma unroll 1
    for (int row = 0, rows = span.rows(g); row < rows; ++row) {
      if (item_at<kRows>(most_, row) == 0) span.write_bits(g, row, missing);
    }
  }

  // The best keys so far are kept in the results, since the sort needs the registers.
  template <class G, class Listed>
  SEL_DEVICE void take(G &g, const TileSpan<K> &span, Listed &members) {
    int leaders[kRows] = {-1, -1, -1, -1}; // the rank of an element with that key, if it is new
    while (members.list_more(g)) {
#pragma unroll 1
      for (int first = 0; first < members.count; first += kWord) {
        u32 words[kRows], ends = u32(1) << (kWord - 1); // of the runs within this word
        g = g.afresh(first);
        members.find(g, first, words);
#pragma unroll
        for (int part = 0; part < kPerLane; ++part) {
          const int listed = first + part * kSubGroup + g.lane();
          ends |= g.ballot(members[listed].key() != members[listed + 1].key()) << part * kSubGroup;
        }
#pragma unroll 1
        for (; ends != 0; ends &= ends - 1) {
          const int rank = members.rank_of(first + lowest_bit(ends));
          const K key = members.sorted[rank].key();
          if (!span.windows.filtering.lines.is_missing(key))
            count(key, rank, ends ^ (ends - 1), words, leaders);
        }
      }
    }
    g = g.afresh(members.count);
#pragma unroll 1
    for (int row = 0, rows = span.rows(g); row < rows; ++row) {
      const int rank = item_at<kRows>(leaders, row);
      if (rank >= 0) span.write(g, row, members.sorted[rank]);
    }
  }

private:
  // Takes the members in `run` out of the words.
  SEL_DEVICE void count(K key, int rank, u32 run, u32 (&words)[kRows], int (&leaders)[kRows]) {
    repeat(Unrolled<kRows>{}, [&](int row) SEL_INLINED {
      const int count = (key == key_ ? count_[row] : 0) + count_bits(words[row] & run);
      const int earlier = leaders[row];
      words[row] &= ~run;
      leaders[row] = count > most_[row] ? rank : earlier;
      count_[row] = count;
      most_[row] = greatest(most_[row], count);
    });
    key_ = key;
  }

  K key_ = 0; // of the latest run
  int count_[kRows] = {}, most_[kRows] = {};
};

} // namespace sel::ranked_filter
