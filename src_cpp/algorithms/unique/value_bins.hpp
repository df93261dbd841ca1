// Counting finds the distinct integers of a row that spans few values, from a table with a bin for
// each. The row is cut into parts, which are tallied apart, and then the bins that are not empty
// are listed.
#pragma once

#include "algorithms/unique/requests.hpp"
#include "core/task.hpp"

namespace sel::count_values {

// A part's tallies have 32 bits.
inline i64 fewest_parts(const Task<op::CountValues> &task) { return (task.rows.length >> 31) + 1; }

// The bins of keys. The last also takes those beyond it, which only a row that has changed can
// have.
template <class K> struct ValueBins {
  K first_key = 0;
  u32 last;

  SEL_FN ValueBins(const Codec<K> &codec, const K *least_value, i64 count) : last(u32(count - 1)) {
    if (least_value) first_key = codec.encode_integer(*least_value);
  }

  SEL_FN u32 of(K key) const {
    if constexpr (sizeof(K) <= 2) return key;
    return u32(least<K>(key - first_key, last));
  }
  SEL_FN K key(i64 bin) const { return K(first_key + bin); }
};

} // namespace sel::count_values
