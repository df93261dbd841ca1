// Rows of at most N elements, one item each, sorted in registers. On a leading axis neighbouring
// items read neighbouring columns, so the array is read in place. N = 1 is a copy.
#pragma once

#include "core/answer.hpp"
#include "core/network.hpp"
#include "kernels/entry.hpp"

namespace sel {

// items[index], as a tree of selects: indexing with a variable would move the array to memory.
template <int N, class T> SEL_FN T item_at(const T *items, int index) {
  if constexpr (N == 1) {
    return items[0];
  } else {
    const T low = item_at<N / 2>(items, index), high = item_at<N / 2>(items + N / 2, index);
    return index & N / 2 ? high : low;
  }
}

template <class K, int N> struct NetworkSort {
  Input<K> input;
  Output<K> output;
  int kept;

  SEL_FN void operator()(i64 item) const {
    const Origin at = input.rows.origin(item);
    const Row<K> row = input.row(at);
    K keys[N];
    row.load(keys, 0, 1);
    Entry<K> entries[N];
#pragma unroll
    for (int i = 0; i < N; ++i) entries[i] = Entry<K>::of(keys[i], i);
    sort_network<0, N>(entries, OrderByLess{});
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (i < kept)
        output.store(at.out + i * input.rows.out_step, row, entries[i].key(), entries[i].index());
    }
  }
};

// Only the ranks up to Last can be asked for, so the compiler drops the steps that the rest need.
template <class K, class Real, int N, int Last = N - 1> struct NetworkSelect {
  Input<K> input;
  Answer<K, Real> answer;

  SEL_FN void operator()(i64 item) const {
    const Origin at = input.rows.origin(item);
    const Row<K> row = input.row(at);
    K keys[N];
    row.load(keys, 0, 1);
    const int valid =
        row.codec.can_be_missing() ? count_below<N>(keys, kMaxKey<K>) : int(row.length);
    sort_network<0, N>(keys, OrderByLess{});
    const auto key_at = [&](int rank) {
      if constexpr (Last == N - 1)
        return item_at<N>(keys, rank);
      else
        return rank >= valid ? kMaxKey<K> : rank == Last ? keys[Last] : item_at<Last>(keys, rank);
    };

    for (int target = 0; target < answer.query.count; ++target) {
      const Position position = answer.query.position(target, valid, row.length);
      const i64 out = at.out + target * input.rows.out_step;
      const K low = key_at(int(position.low));
      if (answer.interpolates()) {
        answer.interpolate(out, low, key_at(int(position.high)), position);
      } else {
        i64 index = 0;
        if (answer.needs_index(low)) {
          const bool missing = position.low >= valid;
          index =
              row.find(low, position.low - (missing ? valid : count_below<Last + 1>(keys, low)));
        }
        answer.pick(out, row, low, index);
      }
    }
  }

  template <int Count> static SEL_FN int count_below(const K *keys, K bound) {
    int count = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i) count += keys[i] < bound;
    return count;
  }
};

} // namespace sel
