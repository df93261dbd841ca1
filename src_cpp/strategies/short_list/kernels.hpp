// An item streams over its row, and keeps the L best entries.
#pragma once

#include "core/network.hpp"
#include "core/row.hpp"
#include "kernels/entry.hpp"

namespace sel::short_list {

template <class K, int L> struct ShortList {
  Input<K> input;
  Output<K> output;
  bool from_top; // reverses keys and indices, and so the whole stable order
  int first;     // the entries first..last of the list are the results
  int last;

  SEL_FN void operator()(i64 item) const {
    const Origin at = input.rows.origin(item);
    const Row<K> row = input.row(at);
    const K key_flip = from_top ? kMaxKey<K> : K(0);
    const u32 index_flip = from_top ? 0x7fffffff : 0;

    Entry<K> list[L];
#pragma unroll
    for (int j = 0; j < L; ++j) list[j] = Entry<K>::last();
    for (i64 start = 0; start < row.length; start += kBatch) {
      K keys[kBatch];
      const int real = row.load(keys, start);
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        Entry<K> entry = Entry<K>::of(keys[i] ^ key_flip, u32(start + i) ^ index_flip);
        if (i < real && entry < list[L - 1]) {
#pragma unroll
          for (int j = 0; j < L; ++j) OrderByLess{}(list[j], entry);
        }
      }
    }
#pragma unroll
    for (int j = 0; j < L; ++j) {
      if (j < first || j > last) continue;
      output.store(at.out + (j - first) * input.rows.out_step, row, list[j].key() ^ key_flip,
                   list[j].index() ^ index_flip);
    }
  }

  static constexpr int kBatch = 8; // loads in flight
};

} // namespace sel::short_list
