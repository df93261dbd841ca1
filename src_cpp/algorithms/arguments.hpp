// A plan and its buffers, as the typed arguments of kernels.
#pragma once

#include "core/answer.hpp"
#include "core/plan.hpp"

namespace sel {

template <class K> Input<K> input_of(const Plan &plan, const Buffers &buffers) {
  return {static_cast<const K *>(buffers.input), plan.rows, Codec<K>(plan.type, plan.ordering)};
}

template <class K> Output<K> output_of(const Plan &plan, const Buffers &buffers) {
  return {static_cast<K *>(buffers.values), {buffers.indices, plan.wide_indices}};
}

template <class K, class Real> Answer<K, Real> answer_of(const Plan &plan, const Buffers &buffers) {
  return {{plan.type, Codec<K>(plan.type, plan.ordering), buffers.values},
          plan.query,
          Indices{buffers.indices, plan.wide_indices}};
}

// Calls `use` with the answer in the plan's precision.
template <class K, class Use> void with_answer(const Plan &plan, const Buffers &buffers, Use use) {
  if (plan.float64) {
    use(answer_of<K, double>(plan, buffers));
  } else {
    use(answer_of<K, float>(plan, buffers));
  }
}

} // namespace sel
