#pragma once

#include "core/epilogue.hpp"

namespace sel {

// A row that is sorted already, as a ranked row for the epilogue.
template <class K> struct SortedRow : SoleReader {
  const Row<K> &row;

  SEL_FN i64 count_valid() const {
    return partition_point(row.length, [&](i64 i) { return row.key(i) != kMaxKey<K>; });
  }
  SEL_FN KeyAtRank<K> find(int, i64 rank) const { return {row.key(rank), rank}; }
  SEL_FN K high_key(KeyAtRank<K>, const Position &position) const { return row.key(position.high); }
  SEL_FN i64 index_of(KeyAtRank<K> found) const { return found.rank; }
};

} // namespace sel
