// The requests behind top_k.
#pragma once

#include "core/query.hpp"
#include "core/request.hpp"

namespace sel::op {

// The first k of the stable order, with their indices. A plan may leave their order to OrderTop.
struct TopK : Ranking {
  // Optional. An element past its row's length counts as kMaxKey, whatever it is. If it is among
  // the results, its value is arbitrary, and its index is any from that length on.
  CoOperand<> lengths;
  i64 k;
  bool by_index; // the results are wanted in index order

  i64 results(i64) const { return k; }
  Query wanted() const { return Query::of_rank(k - 1); } // for a strategy that selects the last one

  SEL_REQUEST("top_k", x, lengths, values, indices, ordering, k, by_index)
};

// Puts the results of a TopK in the order that it asked for, in place.
struct OrderTop : TopK {
  static constexpr auto kName = "order_top";
};

} // namespace sel::op
