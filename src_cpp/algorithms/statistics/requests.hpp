// The requests behind calls with a mask, weights or groups, and the robust statistics.
#pragma once

#include "algorithms/select/requests.hpp"

namespace sel::op {

// What the requests that read only some of a row's elements have in common.
struct Filtered {
  CoOperand<u8> where;
  bool where_is_mask; // so that it is the true ones that are skipped
  CoOperand<> weights;
};

// Quantiles of the elements that `where` leaves, each counted by its weight. With `starts`, a row
// is several groups, each with results of its own.
struct Quantiles : Select, Filtered {
  Operand<const i64> starts; // optional, from GroupByLabel or CheckOffsets
  Operand<const u32>
      order;         // from the former. Without it, the elements are in their groups' order already
  Operand<u8> empty; // optional: whether nothing was valid. It lies as the results of one target do
  i64 groups = 1;
  i64 group_step;  // between the results of two groups
  i64 empty_index; // for a row with nothing valid
  // The host's code then throws for a negative or non-finite weight. Otherwise its slice is empty.
  bool refuses_bad_weights;
  bool is_sorted; // each group is, with its missing elements last

  SEL_REQUEST("quantiles", x, where, weights, starts, order, values, indices, empty, ordering,
              query, where_is_mask, groups, group_step, empty_index, refuses_bad_weights, is_sorted)
};

struct Clipping {
  double sigmas_below, sigmas_above;
  int rounds;
  bool around_mean; // or else around the median
  bool by_mad;      // or else by the standard deviation
  bool tightens;    // a round's bounds are never wider than the earlier ones

  SEL_FIELDS(sigmas_below, sigmas_above, rounds, around_mean, by_mad, tightens)
};

// How far a row's valid elements lie from their centre. With `clipping`, the results are the
// statistics after sigma clipping. Without, `spread` is the median absolute deviation divided by
// `scale`, and the only result.
struct Spread : Filtered {
  Read x;
  Written mean, median, spread, lower, upper;
  Operand<i64> count;
  Ordering ordering;
  double scale;
  std::optional<Clipping> clipping;

  bool needs_float64() const { return size_of(spread.type) == 8; }

  SEL_REQUEST("spread", x, where, mean, median, spread, count, lower, upper, ordering,
              where_is_mask, scale, clipping)
};

} // namespace sel::op
