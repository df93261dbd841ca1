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

template <class K, class Real, int N> struct NetworkSelect {
  Input<K> input;
  Answer<K, Real> answer;

  SEL_FN void operator()(i64 item) const {
    const Origin at = input.rows.origin(item);
    const Row<K> row = input.row(at);
    K keys[N];
    row.load(keys, 0, 1);
    sort_network<0, N>(keys, OrderByLess{});
    const int valid = row.codec.can_be_missing() ? count_below(keys, kMaxKey<K>) : int(row.length);

    for (int target = 0; target < answer.query.count; ++target) {
      const Position position = answer.query.position(target, valid, row.length);
      const i64 out = at.out + target * input.rows.out_step;
      const K low = item_at<N>(keys, int(position.low));
      if (answer.interpolates()) {
        answer.interpolate(out, low, item_at<N>(keys, int(position.high)), position);
      } else {
        const bool find = answer.needs_index(low);
        answer.pick(out, row, low, find ? row.find(low, position.low - count_below(keys, low)) : 0);
      }
    }
  }

  static SEL_FN int count_below(const K (&keys)[N], K bound) {
    int count = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) count += keys[i] < bound;
    return count;
  }
};

} // namespace sel
