// The quantiles of rows that have been sorted, as they are where the targets are many.
#pragma once

#include "algorithms/ragged/ragged_rows.hpp"
#include "algorithms/select/sorted_row.hpp"
#include "algorithms/statistics/quantiles.hpp"

namespace sel::ragged {

// A ranked slice for statistics/quantiles.hpp.
template <class K> struct SortedStretch : SortedRow<K> {
  SEL_FN u32 total() const {
    return u32(this->row.codec.can_be_missing() ? this->count_valid() : this->row.length);
  }
  SEL_FN bool has_missing() const { return false; }
  SEL_FN K key_at(i64 rank) const { return rank < this->row.length ? this->row.key(rank) : K(0); }
  SEL_FN statistics::Element<K> locate(K, i64 rank) const { return {this->row.raw(rank), 0}; }
};

// An item takes every `batches`-th target of one row.
template <class K, class Real> struct ReadSortedRows {
  static constexpr int kTargets = 8; // to a batch

  RaggedRows<K> rows;
  statistics::QuantileEpilogue<K, Real> epilogue;
  i64 row_step;  // between the results of two rows
  Divisor count; // of the rows
  int batches;

  SEL_DEVICE void operator()(i64 item) const {
    const auto [batch, number] = count.divide(item);
    const i64 start = rows.starts[number];
    const Row<K> row = rows.stretch(start, rows.starts[number + 1] - start);
    epilogue.write(SortedStretch<K>{{{}, row}}, number * row_step, int(batch), batches);
  }
};

} // namespace sel::ragged
