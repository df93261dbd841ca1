#pragma once

#include "algorithms/ragged/ragged_rows.hpp"
#include "algorithms/statistics/quantiles.hpp"

namespace sel::ragged {

// A row whose keys have been sorted, as a ranked slice for statistics/quantiles.hpp. It serves
// queries that skip missing elements, and gives no indices. `key(rank)` reads a sorted key.
template <class K, class Start, class KeyAt> class SortedKeys : public SoleReader {
public:
  // `loses_bits` says whether the row may have a zero whose sign its key has lost.
  SEL_FN SortedKeys(const RaggedRows<K> &rows, Start start, int length, KeyAt key, bool loses_bits)
      : rows_(rows), start_(start), length_(length), key_(key), loses_bits_(loses_bits),
        valid_(length) {
    if (rows.codec.can_be_missing() && length > 0 && key(length - 1) == kMaxKey<K>)
      valid_ = count_below(kMaxKey<K>);
  }

  SEL_FN int total() const { return valid_; }
  SEL_FN bool has_missing() const { return false; }
  SEL_FN K key_at(i64 rank) const { return key_(int(rank)); }

  SEL_FN statistics::Element<K> locate(K key, i64 rank) const {
    if (!loses_bits_) return {rows_.codec.decode(key), 0, true};
    const int tie = int(rank) - count_below(key);
    const Row<K> row = rows_.stretch(afresh(start_, tie), afresh(length_, tie));
    return {row.raw(row.find(key, tie)), 0};
  }

private:
  SEL_FN int count_below(K key) const {
    return partition_point(valid_, [&](int rank) { return key_(rank) < key; });
  }

  const RaggedRows<K> &rows_;
  const Start start_;
  const int length_;
  const KeyAt key_;
  const bool loses_bits_;
  int valid_;
};

} // namespace sel::ragged
