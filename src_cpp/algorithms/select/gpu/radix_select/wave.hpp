// What the kernels of a long-row selection share: a wave of rows and its workspace.
#pragma once

#include "algorithms/select/gpu/radix_select/plan.hpp"

namespace sel::radix_select {

template <class K> struct Wave {
  Input<K> input;
  Query query;
  Sampling sampling; // of size zero in a plain radix select
  Space space;
  i64 first_row;
  i64 parts;
  Divisor part_length;
  // How many there are. A bracket is one target of one row.
  Divisor rows, targets, brackets;

  // An interpolated target has two searches, for the ranks on either side of it.
  SEL_FN int sides() const { return query.interpolates() ? 2 : 1; }
  SEL_FN i64 searches() const { return brackets.value() * sides(); }
  SEL_FN i64 row_of(i64 bracket) const { return targets.divide(bracket).quotient; }
  SEL_FN int target_of(i64 bracket) const { return int(targets.divide(bracket).remainder); }

  SEL_FN Origin origin(i64 row) const { return input.rows.origin(first_row + row); }
  SEL_FN Row<K> row(i64 row) const { return input.row(origin(row)); }

  SEL_FN Position position(i64 bracket, i64 valid) const {
    return query.position(target_of(bracket), valid, input.rows.length);
  }

  SEL_FN K *sample(i64 row) const { return static_cast<K *>(space.keys) + row * sampling.size; }
  SEL_FN K *slots(i64 bracket) const {
    return static_cast<K *>(space.keys) + bracket * sampling.capacity;
  }
  SEL_FN u32 *positions(i64 bracket) const { return space.positions + bracket * sampling.capacity; }
  SEL_FN Row<K> candidates(i64 bracket) const {
    return Row<K>::of_keys(slots(bracket), space.brackets[bracket].inside.value());
  }

  // How many of the `parts` groups have a share in so many elements.
  SEL_FN i64 parts_for(i64 length) const {
    return clamped<i64>(part_length.divide(length).quotient, 1, parts);
  }
};

} // namespace sel::radix_select
