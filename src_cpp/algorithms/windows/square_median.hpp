// The medians of Size x Size windows that follow each other down an image, by networks. T is a key,
// or a vector with the keys of neighbouring columns. The compiler drops every step of a merge whose
// result is not used.
//
// Each line of a window is sorted once, and each pair of lines is merged once. Two windows that
// follow each other share all lines but one, and of that *core* only the Size + 1 keys in the
// middle can be the median of either.
#pragma once

#include "core/registers.hpp"
#include "primitives/sorting_network.hpp"

namespace sel {

template <class T, int N> struct SortedRun {
  T keys[N]; // ascending

  // `Count` of them, from `First` on and `Step` apart.
  template <int First, int Count, int Step = 1> SEL_FN SortedRun<T, Count> part() const {
    SortedRun<T, Count> found;
#pragma unroll
    for (int i = 0; i < Count; ++i) found.keys[i] = keys[First + i * Step];
    return found;
  }
};

// Batcher's odd-even merge, for any two lengths.
template <class T, int A, int B, class Order>
SEL_FN SortedRun<T, A + B> merged(const SortedRun<T, A> &a, const SortedRun<T, B> &b,
                                  const Order &order) {
  SortedRun<T, A + B> all;
  if constexpr (B > A) {
    return merged(b, a, order);
  } else if constexpr (A == 1) {
    all.keys[0] = a.keys[0];
    all.keys[1] = b.keys[0];
    order(all.keys[0], all.keys[1]);
  } else {
    constexpr int kOdd = A / 2 + B / 2, kEven = A + B - kOdd;
    const SortedRun<T, kEven> even =
        merged(a.template part<0, (A + 1) / 2, 2>(), b.template part<0, (B + 1) / 2, 2>(), order);
    SortedRun<T, kOdd> odd;
    if constexpr (B == 1) {
      odd = a.template part<1, A / 2, 2>();
    } else {
      odd = merged(a.template part<1, A / 2, 2>(), b.template part<1, B / 2, 2>(), order);
    }
#pragma unroll
    for (int i = 0; i < kEven; ++i) all.keys[least(2 * i, A + B - 1)] = even.keys[i];
#pragma unroll
    for (int i = 0; i < kOdd; ++i) all.keys[2 * i + 1] = odd.keys[i];
#pragma unroll
    for (int i = 1; i + 1 < A + B; i += 2) order(all.keys[i], all.keys[i + 1]);
  }
  return all;
}

// Calls write(y, median) for each y below `count`, which is even. Window y has the lines from y on,
// and read(line, i, key) sets key i of a line. No line is read once its own window is written.
template <int Size, class T, class Order, class Read, class Write>
SEL_FN void square_medians(int count, const Order &order, Read read, Write write) {
  constexpr int kPairs = Size / 2;
  using Line = SortedRun<T, Size>;
  using Middle = SortedRun<T, Size + 1>;
  static_assert(kPairs <= 4);

  const auto sorted_line = [&](int y) SEL_INLINED {
    Line line;
#pragma unroll
    for (int i = 0; i < Size; ++i) read(y, i, line.keys[i]);
    sort_network<0, Size>(line.keys, order);
    return line;
  };

  // Before each turn: the lines y, y + 2, ..., the pairs between those, and the line y + Size - 2.
  Line even_lines[kPairs + 1];
  SortedRun<T, 2 * Size> pairs[kPairs];
#pragma unroll
  for (int p = 0; p < kPairs; ++p) even_lines[p] = sorted_line(2 * p);
#pragma unroll
  for (int p = 0; p + 1 < kPairs; ++p)
    pairs[p] = merged(sorted_line(2 * p + 1), even_lines[p + 1], order);
  Line odd_line = sorted_line(Size - 2);

#pragma unroll 1
  for (int y = 0; y < count; y += 2) {
    even_lines[kPairs] = sorted_line(y + Size - 1);
    pairs[kPairs - 1] = merged(odd_line, even_lines[kPairs], order);
    constexpr int kFirst = Size * Size / 2 - Size; // the least rank in the core that can matter
    Middle middle;
    if constexpr (kPairs == 1) {
      middle = pairs[0].template part<kFirst, Size + 1>();
    } else if constexpr (kPairs == 2) {
      middle = merged(pairs[0], pairs[1], order).template part<kFirst, Size + 1>();
    } else if constexpr (kPairs == 3) {
      const auto four = merged(pairs[0], pairs[1], order);
      middle = merged(four, pairs[2], order).template part<kFirst, Size + 1>();
    } else {
      const auto four = merged(pairs[0], pairs[1], order);
      middle =
          merged(four, merged(pairs[2], pairs[3], order), order).template part<kFirst, Size + 1>();
    }
    odd_line = sorted_line(y + Size);
    write(y, merged(middle, even_lines[0], order).keys[Size]);
    write(y + 1, merged(middle, odd_line, order).keys[Size]);
#pragma unroll
    for (int p = 0; p < kPairs; ++p) even_lines[p] = even_lines[p + 1];
#pragma unroll
    for (int p = 0; p + 1 < kPairs; ++p) pairs[p] = pairs[p + 1];
  }
}

} // namespace sel
