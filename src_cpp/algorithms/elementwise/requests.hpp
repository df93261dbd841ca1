// The small steps from which Python composes functions. Each result depends on one element.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// values[row, j] = x[row, indices[row, j]]. The indices have the layout of the values. A negative
// one counts from the end, and one that is out of range takes the nearest element.
struct Take {
  Read x, indices;
  Written values;
  i64 count;           // to a row
  bool refuses_strays; // the host then throws for an index that is out of range

  SEL_REQUEST("take", x, indices, values, count, refuses_strays)
};

// Copy and Fill have dimensions in place of rows, since rows allow only a few.
struct WholeArray {
  static constexpr int kMaxDimensions = 32;

  Shared<Dimension> dimensions; // innermost first
};

struct Copy : WholeArray {
  Read x;
  Written values;

  SEL_REQUEST("copy", x, values)
};

// Overwrites `x`, which is real.
struct Fill : WholeArray {
  Written x;
  u64 bits;

  SEL_REQUEST("fill", x, bits)
};

// Overwrites `x`, which holds floats: x[row, indices[row, j]] = kept[row, j], and all else is
// `bits`.
struct FillAround {
  Written x;
  Read kept, indices; // both lie as results do
  i64 count;          // to a row
  u64 bits;

  SEL_REQUEST("fill_around", x, kept, indices, count, bits)
};

// Overwrites `x`, one dense row of uint64, with constants.
struct Write {
  Operand<u64> x;
  Shared<u64> words;

  SEL_REQUEST("write", x, words)
};

// A row, with `fill` in place of the elements whose index is not less than the row's own length.
// With `indices`, those are the elements' indices, and `values` may be `x` or `indices`.
struct Truncate {
  Read x;
  CoOperand<> lengths; // integers
  Written indices;     // optional. They lie as the values do
  Written values;
  u64 fill; // of both parts, for a complex type

  SEL_REQUEST("truncate", x, lengths, indices, values, fill)
};

// Puts the key of each element into some bits of a uint32 or uint64, and that of `next`'s above it.
struct PackKeys {
  Read x;
  CoOperand<> next; // optional, and as wide as `x`
  Written packed;
  Ordering ordering, next_ordering;
  int shift; // the lower bits are kept, and the higher ones cleared

  SEL_REQUEST("pack_keys", x, next, packed, ordering, next_ordering, shift)
};

// Turns each row into unsigned words that order as the row does, element by element. A word holds
// the keys of `per_word` neighbours, each less the key of `least` and in so many `bits`.
struct PackColumns {
  Read x;
  Read least;     // optional: one element
  Written packed; // uint32 or uint64
  int bits, per_word;
  bool parts_nans; // one more word is 0, or for a row with a NaN its number plus 1

  i64 words(i64 length) const { return ceil_div(length, per_word) + parts_nans; }

  SEL_REQUEST("pack_columns", x, least, packed, bits, per_word, parts_nans)
};

// Unsigned keys that put one row of complex numbers in NumPy's order.
struct ComplexKeys {
  Read x;
  Operand<u64> major, minor; // complex64 needs no minor one
  Ordering ordering;
  bool lumps_nans; // all numbers with a NaN are equal, as argmax wants

  SEL_REQUEST("complex_keys", x, major, minor, ordering, lumps_nans)
};

// Writes the members of a set in the type of `x`, which is one dense, real row. For a member that
// the type cannot hold exactly it writes NaN, or else the type's greatest value.
struct ConvertMembers {
  Written x;
  Read members;             // dense
  Operand<u8> has_greatest; // zero beforehand. It is set if the greatest value really is a member

  SEL_REQUEST("convert_members", x, members, has_greatest)
};

} // namespace sel::op
