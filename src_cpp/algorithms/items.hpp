// Launches for the operations that are one item for each result. They need only `items` of a back
// end, so the host runs them too.
#pragma once

#include "algorithms/arguments.hpp"
#include "core/workspace.hpp"
#include "kernels/runs.hpp"

#include <algorithm>
#include <stdexcept>

namespace sel {

struct Host;

// Complex numbers move as a pair of parts, which is all that their alignment allows.
template <class K> struct Pair {
  K parts[2];
};

template <class T, class B>
void run_move(B &backend, const Plan &plan, const Buffers &buffers, T constant) {
  const T *input = static_cast<const T *>(buffers.input);
  T *output = static_cast<T *>(buffers.values);
  if (plan.operation == Operation::take) {
    const Indices indices{const_cast<void *>(buffers.other), plan.wide_indices};
    return backend.items(Take<T>{input, plan.rows, indices, output, plan.count},
                         plan.rows.count * plan.count);
  }
  if (plan.dimensions.size() > Copy<T>::kMaxDimensions) {
    throw std::invalid_argument("at most 32 dimensions may have strides of their own");
  }
  Copy<T> kernel{input, output, constant, int(plan.dimensions.size()), {}};
  std::ranges::copy(plan.dimensions, kernel.dimensions);
  backend.items(kernel, plan.rows.count);
}

template <class Reader, class B>
void run_on_sorted(B &backend, const Plan &plan, const Buffers &buffers, const Reader &sorted,
                   const Reader &needles) {
  const i64 length = plan.rows.length;
  if (plan.operation == Operation::search) {
    constexpr int kNeedles = std::is_same_v<B, Host> ? 16 : 1;
    const auto search = [&]<class Index>(Index size) {
      backend.items(SearchSorted<Reader, kNeedles, Index>{sorted, size, needles, plan.count,
                                                          plan.side, buffers.values},
                    ceil_div(plan.count, kNeedles));
    };
    // On a GPU, 64-bit arithmetic would be most of the search.
    if constexpr (!std::is_same_v<B, Host> && !std::is_same_v<Reader, NumberReader>) {
      if (length * greatest<i64>(std::abs(sorted.step), 1) >> 31 == 0) return search(i32(length));
    }
    return search(length);
  }
  const RunSpace space(plan, buffers.workspace);
  const int top = int(space.levels.size()) - 1;
  backend.items(WalkRuns<Reader>{sorted, length, space.levels[0], nullptr, nullptr, nullptr},
                space.sizes[0]);
  for (int l = 0; l < top; ++l) {
    backend.items(SumTree{space.levels[l], space.sizes[l], space.levels[l + 1], false},
                  space.sizes[l + 1]);
  }
  backend.items(SumTree{space.levels[top], 1, nullptr, true}, 1);
  for (int l = top - 1; l >= 0; --l) {
    backend.items(SumTree{space.levels[l], space.sizes[l], space.levels[l + 1], true},
                  space.sizes[l + 1]);
  }
  backend.items(WalkRuns<Reader>{sorted, length, space.levels[0],
                                 static_cast<i64 *>(buffers.values),
                                 static_cast<const i64 *>(buffers.other),
                                 static_cast<i64 *>(buffers.indices)},
                space.sizes[0]);
}

template <class K, class B> void run_complex(B &backend, const Plan &plan, const Buffers &buffers) {
  if (plan.operation != Operation::complex_keys) return run_move(backend, plan, buffers, Pair<K>{});
  backend.items(ComplexKeys<K>{static_cast<const K *>(buffers.input), plan.rows.stride,
                               Codec<K>(part_of(plan.type), plan.ordering),
                               static_cast<u64 *>(buffers.values),
                               static_cast<u64 *>(buffers.indices), plan.constant != 0},
                plan.rows.length);
}

// For complex types, K is as wide as a part.
template <class K, class B> void run_items(B &backend, const Plan &plan, const Buffers &buffers) {
  const bool on_sorted = plan.operation == Operation::search || plan.operation == Operation::runs;
  const i64 step = plan.rows.stride.step;
  if (on_sorted && (is_complex(plan.type) || plan.needle_type != plan.type)) {
    return run_on_sorted(backend, plan, buffers, NumberReader{buffers.input, step, plan.type},
                         NumberReader{buffers.other, 1, plan.needle_type});
  }
  if constexpr (sizeof(K) >= 4) {
    if (is_complex(plan.type)) return run_complex<K>(backend, plan, buffers);
  }
  const Input<K> input = input_of<K>(plan, buffers);
  switch (plan.operation) {
  case Operation::search:
  case Operation::runs:
    return run_on_sorted(backend, plan, buffers, KeyReader<K>{input.data, step, input.codec},
                         KeyReader<K>{static_cast<const K *>(buffers.other), 1, input.codec});
  case Operation::select_sorted:
    return with_answer<K>(plan, buffers, [&]<class Real>(const Answer<K, Real> &answer) {
      backend.items(SelectSorted<K, Real>{input, answer}, plan.rows.count);
    });
  case Operation::label:
    return backend.items(Label<K>{input, static_cast<const i64 *>(buffers.other), plan.count,
                                  static_cast<u8 *>(buffers.values)},
                         plan.rows.count * plan.rows.length);
  case Operation::differences:
    return backend.items(
        Differences{static_cast<const i64 *>(buffers.input), static_cast<i64 *>(buffers.values)},
        plan.count);
  default: return run_move(backend, plan, buffers, K(plan.constant));
  }
}

} // namespace sel
