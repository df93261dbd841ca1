// searchsorted and isin: a binary search for each needle. guide.hpp shortens it for many needles.
#pragma once

#include "algorithms/search/requests.hpp"
#include "core/readers.hpp"
#include "core/slot.hpp"

namespace sel::binary_search {

// An item searches for so many needles in step: in rows, or within so many buckets of a guide.
constexpr int kCloseNeedles = 4;
constexpr u32 kCloseBuckets = 1024;
constexpr int kHostNeedles = 16; // searches that a thread makes in step

// The results of an op::Search.
struct Answers {
  op::Side side;
  void *data;
  const u8 *has_greatest;

  SEL_FN bool are_places() const { return side == op::Side::left || side == op::Side::right; }

  // Whether a needle is found where the row has an equal element.
  template <class K> SEL_FN bool can_match(const KeyReader<K> &reader, K key) const {
    if (!reader.is_greatest(key)) return true;
    return !reader.codec.has_nans && (!has_greatest || *has_greatest);
  }
  SEL_FN bool can_match(const NumberReader &reader, const Number &number) const {
    return !reader.is_nan(number);
  }

  SEL_FN void set_place(i64 needle, i64 place) const { static_cast<i64 *>(data)[needle] = place; }
  SEL_FN void set_found(i64 needle, bool found) const {
    static_cast<u8 *>(data)[needle] = found == (side == op::Side::contains);
  }
};

// Finds the places of N needles in step, so that a CPU overlaps their cache misses.
// `element(j, rank)` reads the sorted row of needle j.
template <class Needle, int N, class Index, class Element>
SEL_FN void bisect(Index length, const Needle (&needles)[N], op::Side side, Element element,
                   Index (&places)[N]) {
  for (int j = 0; j < N; ++j) places[j] = 0;
  for (Index left = length; left > 0; left = left > 1 ? left - left / 2 : 0) {
    const Index step = greatest<Index>(left / 2, 1);
    for (int j = 0; j < N; ++j) {
      const Needle probe = element(j, places[j] + step - 1);
      places[j] +=
          step & -Index(side == op::Side::right ? !(needles[j] < probe) : probe < needles[j]);
    }
  }
}

// An item takes N needles. Index holds every offset into the haystack.
template <class Reader, int N, class Index> struct SearchSorted {
  Reader haystack;
  Index length;
  Reader needles;
  i64 count;
  Answers answers;

  SEL_FN void operator()(i64 item) const {
    decltype(needles[0]) own[N];
    Index places[N];
    for (int j = 0; j < N; ++j) own[j] = needles[least(item * N + j, count - 1)];
    bisect(length, own, answers.side, [&](int, Index rank) { return haystack[rank]; }, places);
    for (int j = 0; j < N && item * N + j < count; ++j) {
      if (answers.are_places()) {
        answers.set_place(item * N + j, places[j]);
      } else {
        answers.set_found(item * N + j, places[j] < length && answers.can_match(needles, own[j]) &&
                                            !(own[j] < haystack[places[j]]));
      }
    }
  }
};

// The same for rows. `elements` has a step of one, and `rows` says where the rows lie in it.
template <class Reader, int N> struct SearchThroughSorter {
  Reader elements;
  Rows rows;
  GivenIndices sorter;
  i64 sorter_step;
  Reader needles;
  Divisor count; // to a row
  Slots slots;
  op::Side side;
  i64 *output;

  SEL_FN void operator()(i64 item) const {
    Origin at[N]; // of the needle's row in `elements`, and of the needle itself
    decltype(needles[0]) own[N];
    for (int j = 0; j < N; ++j) {
      const Slot slot = slots[least(item * N + j, rows.count * count.value() - 1)];
      at[j] = rows.origin(slot.row);
      at[j].out += slot.index;
      own[j] = needles[at[j].out];
    }
    const auto element = [&](int j, i64 index) {
      return elements[at[j].in + index * rows.stride.step];
    };

    i64 places[N];
    bool strays[N] = {};
    if (!sorter.data) {
      bisect(rows.length, own, side, element, places);
    } else {
      i64 starts[N]; // of each needle's row in the sorter
      for (int j = 0; j < N; ++j) starts[j] = count.divide(at[j].out).quotient * rows.length;
      const auto through_sorter = [&](int j, i64 rank) {
        const i64 index = sorter[(starts[j] + rank) * sorter_step];
        strays[j] |= u64(index) >= u64(rows.length);
        return element(j, strays[j] ? 0 : index);
      };
      bisect(rows.length, own, side, through_sorter, places);
    }
    for (int j = 0; j < N; ++j) output[at[j].out] = strays[j] ? -1 : places[j];
  }
};

// The usual case of that, with less arithmetic in each step: keys, no sorter, and offsets within a
// row that have 31 bits.
template <class K, int N> struct SearchKeyRows {
  KeyReader<K> first_row;
  Rows rows;
  KeyReader<K> needles;
  i64 count; // in all rows
  Slots slots;
  bool right;
  i64 *output;

  SEL_FN void operator()(i64 item) const {
    const K *starts[N]; // of each needle's row
    i64 numbers[N];
    K own[N];
    for (int j = 0; j < N; ++j) {
      const Slot slot = slots[least(item * N + j, count - 1)];
      const Origin at = rows.origin(slot.row);
      numbers[j] = at.out + slot.index;
      starts[j] = first_row.data + at.in;
      own[j] = K(needles[numbers[j]] + right); // the left of the next key
    }
    const auto element = [&](int j, i32 rank) {
      return KeyReader<K>{starts[j], first_row.step, first_row.codec}[rank];
    };
    i32 places[N];
    bisect(i32(rows.length), own, op::Side::left, element, places);
    for (int j = 0; j < N; ++j) output[numbers[j]] = right && own[j] == 0 ? rows.length : places[j];
  }
};

} // namespace sel::binary_search
