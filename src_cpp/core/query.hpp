// What a selection asks of each row, and the ranks that this means once the row's NaNs are counted.
#pragma once

#include "core/registers.hpp"
#include "core/soft_double.hpp"

namespace sel {

enum class Method : u8 {
  // These pick an element.
  Rank,
  InvertedCdf,
  ClosestObservation,
  BelowPlotting, // the lower end of Plotting; its upper one is InvertedCdf with the same shift
  AboveCdf,      // the upper end of AveragedInvertedCdf; its lower one is InvertedCdf
  Lower,
  Higher,
  Nearest,
  // These interpolate.
  Linear,
  Midpoint,
  AveragedInvertedCdf,
  Plotting, // Hyndman and Fan's family: the index is n q + shift - 1
};

// The answer lies `weight` of the way from rank `low` to rank `high`, which is low or low + 1.
struct Position {
  i64 low;
  i64 high;
  u64 weight; // the bits of a float64
};

// One rank or quantile.
struct Target {
  u64 value = 0; // the rank, or the bits of the float64 q
  u64 shift = 0; // the bits of a float64, for Method::Plotting and its kin
};

// The first target travels in a kernel's argument, so the usual query of one needs no memory.
struct Query {
  Method method = Method::Rank;
  bool skip_missing = false;
  int count = 0;
  Target first;
  const Target *table = nullptr; // all of them, where the code that runs can read it

  static Query of_rank(i64 rank) { return {.count = 1, .first = {u64(rank)}}; }

  // Up to `most` of the targets.
  Query from(int target, int most) const {
    return {method, skip_missing, least(most, count - target), table[target], table + target};
  }

  // For Method::Rank.
  SEL_FN i64 rank(int target) const { return i64(value(target)); }

  SEL_FN bool interpolates() const { return method >= Method::Linear; }

  // `valid` of the row's `length` elements are not missing. Where the answer is "missing", the
  // position is that of the first missing element, since those sort last.
  SEL_FN Position position(int target, i64 valid, i64 length) const {
    if (method == Method::Rank) return exactly(rank(target));
    if (valid == 0 || (valid < length && !skip_missing)) return exactly(valid);

    // Medians are the common case, and need no rounding.
    const bool from_ends = method >= Method::Lower && method <= Method::Midpoint;
    const u64 q = value(target);
    if (from_ends && q == kHalf) {
      return settle((valid - 1) / 2, valid % 2 ? 0 : kHalf, valid);
    }

    // NumPy's virtual index, operation by operation.
    const auto number = [](u64 bits) SEL_INLINED { return RankDouble::from_double_bits(bits); };
    RankDouble index = number(q).times(from_ends ? valid - 1 : valid);
    if (!from_ends) {
      index = index.plus(number(shift(target))).plus(number(kOne).negated());
      if (method == Method::ClosestObservation) index = index.plus(number(kHalf).negated());
      if (index.is_negative()) return exactly(0);
    }
    return settle(index.whole(), index.fraction().double_bits(), valid);
  }

  // The greatest rank of a valid element that any target needs. Ranks rise with the count.
  i64 last_rank(i64 length) const {
    i64 last = 0;
    for (int target = 0; target < count; ++target)
      last = greatest(last, position(target, length, length).high);
    return last;
  }

  static constexpr u64 kHalf = 0x3fe0000000000000, kOne = 0x3ff0000000000000;

  // Field by field, lest a compiler choose between two addresses, and copy the argument to memory.
  SEL_FN u64 value(int target) const {
    const u64 own = first.value;
    return count > 1 ? table[target].value : own;
  }

private:
  SEL_FN u64 shift(int target) const {
    const u64 own = first.shift;
    return count > 1 ? table[target].shift : own;
  }

  static SEL_FN Position exactly(i64 rank) { return {rank, rank, 0}; }

  SEL_FN Position settle(i64 whole, u64 fraction, i64 valid) const {
    if (whole >= valid - 1) return exactly(valid - 1);
    const bool between = fraction != 0;
    const bool odd = whole & 1;
    switch (method) {
    case Method::BelowPlotting:
    case Method::Lower: return exactly(whole);
    case Method::AboveCdf: return exactly(whole + 1);
    case Method::InvertedCdf:
    case Method::Higher: return exactly(whole + between);
    case Method::ClosestObservation: return exactly(whole + (between || !odd));
    case Method::Nearest: return exactly(whole + (fraction > kHalf || (fraction == kHalf && odd)));
    case Method::Midpoint: return {whole, whole + between, kHalf};
    case Method::AveragedInvertedCdf: return {whole + between, whole + 1, kHalf};
    default: return {whole, whole + between, fraction};
    }
  }
};

} // namespace sel
