// The request behind rankdata.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// Each element's place in the order of its row, from 1. A NaN's is NaN.
struct Rank {
  Read x;
  Read order; // absent for short rows. Or else `x` is sorted, and this argsort lies as the ranks do
  Written ranks; // int64, float32 or float64
  enum class Ties : u8 { average, min, max, dense, ordinal } ties;
  bool spreads_nan; // one NaN makes all ranks of its row NaN

  SEL_REQUEST("rank", x, order, ranks, ties, spreads_nan)
};

inline std::vector<std::string_view> names_of(Rank::Ties) {
  return {"average", "min", "max", "dense", "ordinal"};
}

} // namespace sel::op
