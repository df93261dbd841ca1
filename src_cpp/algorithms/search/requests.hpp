// The requests behind searchsorted and isin.
#pragma once

#include "core/request.hpp"

namespace sel::op {

enum class Side : u8 { left, right, contains, lacks };

inline std::vector<std::string_view> names_of(Side) {
  return {"left", "right", "contains", "lacks"};
}

// Looks for each needle in `x`, which is one sorted row.
struct Search {
  Read x;
  Read needles;                   // dense
  Written answers;                // int64 places for the sides left and right, else bools
  Operand<const u8> has_greatest; // only if `x` comes from ConvertMembers
  i64 needle_count;
  Side side;

  bool gives_places() const { return side == Side::left || side == Side::right; }

  SEL_REQUEST("search", x, needles, answers, has_greatest, needle_count, side)
};

// The same for many rows, each with needles of its own, and for rows that a sorter puts in order.
struct SearchRows {
  Read x;
  Read needles;        // dense rows
  Operand<i64> places; // dense rows. -1 where the search met an index that is out of range
  Read sorter;         // optional. Its rows follow each other
  i64 needle_count;    // to a row
  i64 sorter_step;
  Side side; // left or right

  SEL_REQUEST("search_rows", x, needles, places, sorter, needle_count, sorter_step, side)
};

} // namespace sel::op
