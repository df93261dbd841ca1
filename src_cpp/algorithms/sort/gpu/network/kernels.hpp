// An item sorts a row of at most N elements in its registers.
#pragma once

#include "algorithms/top_k/lengths.hpp"
#include "core/epilogue.hpp"
#include "core/registers.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/sorting_network.hpp"

namespace sel::network {

template <class K, int N> struct NetworkSort {
  Input<K> input;
  Lengths lengths;
  Output<K> output;
  int kept;

  SEL_FN void operator()(i64 item) const {
    const Origin at = input.rows.origin(item);
    const Row<K> row = input.row(at);
    K keys[N];
    lengths.cut(row, item).load(keys, 0);
    ShortEntry<K> entries[N];
#pragma unroll
    for (int i = 0; i < N; ++i) entries[i] = ShortEntry<K>::of(keys[i], i);
    sort_network<0, N>(entries, OrderByLess{});
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (i < kept)
        output.store(at.out + i * input.rows.out_step, row, entries[i].key(), entries[i].index());
    }
  }
};

// A ranked row for the epilogue. Only the valid ranks up to Last can be asked for, so the compiler
// drops the steps of the network that the rest need.
template <class K, int N, int Last> class RankedKeys : public SoleReader {
public:
  struct Found {
    K key;
    int rank;
  };

  SEL_FN explicit RankedKeys(const Row<K> &row) : row_(row) {
    row.load(keys_, 0);
    valid_ = row.codec.can_be_missing() ? count_below<N>(kMaxKey<K>) : int(row.length);
    sort_network<0, N>(keys_, OrderByLess{});
  }

  SEL_FN u32 count_valid() const { return valid_; }
  SEL_FN Found find(int, i64 rank) const { return {key_at(int(rank)), int(rank)}; }
  SEL_FN K high_key(Found, const Position &position) const { return key_at(int(position.high)); }

  SEL_FN i64 index_of(Found found) const {
    const int lesser = found.rank >= valid_ ? valid_ : count_below<Last + 1>(found.key);
    return row_.find(found.key, found.rank - lesser);
  }

private:
  SEL_FN K key_at(int rank) const {
    if constexpr (Last == N - 1) {
      return item_at<N>(keys_, rank);
    } else {
      return rank >= valid_ ? kMaxKey<K> : rank == Last ? keys_[Last] : item_at<Last>(keys_, rank);
    }
  }

  template <int Count> SEL_FN int count_below(K bound) const {
    int count = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i) count += keys_[i] < bound;
    return count;
  }

  const Row<K> &row_;
  K keys_[N];
  int valid_;
};

template <class K, class Real, int N, int Last = N - 1> struct NetworkSelect {
  Input<K> input;
  Epilogue<K, Real> epilogue;

  // Left to guess, ptxas has kept half of a longer network in memory.
  static constexpr int kResident = N <= 32 ? 0 : N <= 56 ? 2 : 1;

  SEL_DEVICE void operator()(i64 item) const {
    const Origin at = input.rows.origin(item);
    const Row<K> row = input.row(at);
    epilogue.write(RankedKeys<K, N, Last>(row), row, at.out, input.rows.out_step);
  }
};

} // namespace sel::network
