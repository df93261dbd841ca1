// The end of every selection: count the valid elements, find each target's position among them,
// fetch the keys there, and write the result. A strategy supplies only a ranked row, which offers:
//
//   count_valid()              the number of keys less than kMaxKey
//   find(target, rank)         that rank's `key`, with whatever else the next two need
//   high_key(found, position)  the key at position.high, given what was found at position.low
//   index_of(found)            where that element is in the row
//   together(bool), writes()   see SoleReader
#pragma once

#include "core/blender.hpp"
#include "core/row.hpp"

namespace sel {

// The base of a ranked row that one item or thread has to itself. Items that share a row must all
// call index_of or none, which `together` decides, and only one of them `writes`.
struct SoleReader {
  static SEL_FN bool together(bool condition) { return condition; }
  static SEL_FN bool writes() { return true; }
};

// Whether the query's ranks depend on how many of a row's elements are missing.
template <class K> SEL_FN bool counts_valid(const Query &query, const Codec<K> &codec) {
  return query.method != Method::Rank && codec.can_be_missing();
}

// Queries that pick an element have Real = float, and do no arithmetic.
template <class K, class Real> struct Epilogue : Blender<K, Real> {
  Query query;
  Indices indices;

  SEL_FN bool interpolates() const { return sizeof(Real) == 8 || query.interpolates(); }

  // Whether the result depends on where the picked element is.
  SEL_FN bool needs_index(K key) const { return indices || reads_bits(key); }

  // Writes a row's results at `out`, `out + step`, ...
  template <class Ranked>
  SEL_DEVICE void write(Ranked &&ranked, const Row<K> &row, i64 out, i64 step) const {
    write(ranked, row, out, step, 0, query.count);
  }

  // Only those of the targets [first, end).
  template <class Ranked>
  SEL_DEVICE void write(Ranked &&ranked, const Row<K> &row, i64 out, i64 step, int first,
                        int end) const {
    using Count = decltype(ranked.count_valid());
    const Count valid = counts_valid(query, row.codec) ? ranked.count_valid() : Count(row.length);
    out += first * step;
    for (int target = first; target < end; ++target, out += step) {
      const Position position = query.position(target, afresh(valid, target), row.length);
      write_target(ranked, row, target, position, out);
    }
  }

  // For a strategy that has counted already.
  template <class Ranked>
  SEL_DEVICE void write_target(Ranked &&ranked, const Row<K> &row, int target,
                               const Position &position, i64 out) const {
    const auto found = ranked.find(target, position.low);
    if (interpolates()) {
      const K high = ranked.high_key(found, position);
      if (ranked.writes()) this->interpolate(out, found.key, high, position);
    } else {
      const i64 index = ranked.together(needs_index(found.key)) ? ranked.index_of(found) : 0;
      if (ranked.writes()) pick(out, row, found.key, index);
    }
  }

private:
  SEL_FN void pick(i64 at, const Row<K> &row, K key, i64 index) const {
    static_cast<K *>(this->values)[at] = reads_bits(key) ? row.raw(index) : this->codec.decode(key);
    if (indices) indices.set(at, index);
  }

  // A float row with nothing valid gives NaN, even if its first element is nodata.
  SEL_FN bool reads_bits(K key) const {
    return this->codec.is_shared(key) && !(this->codec.has_nodata && key == kMaxKey<K>);
  }
};

// What `find` gives where the rank is all that the other calls need.
template <class K> struct KeyAtRank {
  K key;
  i64 rank;
};

// The ranked row of one target whose search has ended: the keys on either side of it, and the index
// of the lower one.
template <class K> struct SettledTarget : SoleReader {
  K low, high;
  i64 index;

  SEL_FN KeyAtRank<K> find(int, i64 rank) const { return {low, rank}; }
  SEL_FN K high_key(KeyAtRank<K>, const Position &) const { return high; }
  SEL_FN i64 index_of(KeyAtRank<K>) const { return index; }
};

} // namespace sel
