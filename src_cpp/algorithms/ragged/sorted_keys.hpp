#pragma once

#include "algorithms/statistics/quantiles.hpp"

namespace sel::ragged {

// A row whose keys have been sorted, as a ranked slice for statistics/quantiles.hpp. It serves
// queries that skip missing elements, and gives no indices. `key(rank)` reads a sorted key.
template <class K, class KeyAt> class SortedKeys : public SoleReader {
public:
  // `loses_bits` says whether the row may have a zero whose sign its key has lost.
  SEL_FN SortedKeys(const Row<K> &row, KeyAt key, bool loses_bits)
      : row_(row), key_(key), loses_bits_(loses_bits), valid_(int(row.length)) {
    if (row.codec.can_be_missing() && valid_ > 0 && key(valid_ - 1) == kMaxKey<K>)
      valid_ = count_below(kMaxKey<K>);
  }

  SEL_FN int total() const { return valid_; }
  SEL_FN bool has_missing() const { return false; }
  SEL_FN K key_at(i64 rank) const { return key_(int(rank)); }

  SEL_FN statistics::Element<K> locate(K key, i64 rank) const {
    if (!loses_bits_) return {row_.codec.decode(key), 0, true};
    return {row_.raw(row_.find(key, rank - count_below(key))), 0};
  }

private:
  SEL_FN int count_below(K key) const {
    return partition_point(valid_, [&](int rank) { return key_(rank) < key; });
  }

  const Row<K> row_;
  const KeyAt key_;
  const bool loses_bits_;
  int valid_;
};

} // namespace sel::ragged
