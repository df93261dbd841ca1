// The requests behind kthvalue, median and quantile, for plain rows.
#pragma once

#include "core/query.hpp"
#include "core/request.hpp"

namespace sel::op {

// A query, with the table of targets that it points to.
struct OwnedQuery : Query {
  Shared<Target> targets;
};

// The elements at some ranks, or quantiles.
struct Select : Ranking {
  OwnedQuery query;

  bool needs_float64() const { return query.interpolates() && size_of(values.type) == 8; }
  Query wanted() const { return query; }

  SEL_REQUEST("select", x, values, indices, ordering, query)
};

// The same, of rows that are sorted already. Its indices are therefore ranks.
struct SelectSorted : Select {
  static constexpr auto kName = "select_sorted";
};

} // namespace sel::op
