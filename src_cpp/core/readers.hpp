// The ways to read and move elements that may be complex, or have another dtype than the row.
#pragma once

#include "core/number.hpp"
#include "core/task.hpp"

namespace sel {

// Elements of one real type, as keys.
template <class K> struct KeyReader {
  const K *data;
  i64 step;
  Codec<K> codec;

  template <class Index> SEL_FN K operator[](Index i) const {
    const K raw = data[i * Index(step)];
    return codec.floating ? codec.encode_float(raw) : codec.encode_integer(raw);
  }
  SEL_FN bool is_nan(K key) const { return codec.has_nans && key == kMaxKey<K>; }
  SEL_FN bool is_greatest(K key) const { return key == (codec.is_bool() ? K(1) : kMaxKey<K>); }
};

// Elements of any type, as numbers that compare exactly with those of any other.
struct NumberReader {
  const void *data;
  i64 step;
  Type type;

  SEL_FN Number operator[](i64 i) const { return Number::read(data, i * step, type); }
  SEL_FN bool is_nan(const Number &number) const { return number.nans != 0; }
};

template <class K, class R> KeyReader<K> sorted_keys(const Job<R> &job) {
  const Input<K> input = input_of<K>(job);
  return {input.data, job.rows.stride.step, input.codec};
}

// Complex numbers move as a pair of parts, which is all that their alignment allows.
template <class K> struct Pair {
  K parts[2];
};

// Calls `use` with a value of the type that moves one element.
template <class K, class Use> void with_element(Type type, Use use) {
  if constexpr (sizeof(K) >= 4) {
    if (is_complex(type)) return use(Pair<K>{});
  }
  use(K{});
}

} // namespace sel
