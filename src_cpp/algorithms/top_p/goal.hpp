// What is to stay of each row.
#pragma once

#include "algorithms/top_p/requests.hpp"
#include "algorithms/top_p/softmax.hpp"
#include "core/number.hpp"
#include "core/per_row.hpp"
#include "core/task.hpp"

namespace sel::top_p {

// A place in a row's stable order. No element need have it.
template <class K, class Index = i64> struct Place {
  K key;
  Index index;

  // Whether that element comes no later.
  SEL_FN bool covers(K other_key, Index other_index) const {
    return (other_key < key) | ((other_key == key) & (other_index <= index));
  }

  // For the elements of a tile, whose indices count from its start.
  SEL_FN Place<K, i32> from(i64 start) const {
    return {key, i32(clamped<i64>(index - start, -1, 1 << 30))};
  }
};

// Of one row.
struct Goal {
  i64 count;
  bool drops_massless; // there is a p
  bool weighs;         // and it is below 1
  SoftDouble share;

  // The mass to reach: the float64 product of p and the total, rounded down.
  SEL_FN u64 mass_of(u64 total) const {
    const SoftDouble product = share.times(i64(total));
    const i64 whole = product.exponent > 0 ? product.mantissa << product.exponent : product.whole();
    return weighs ? greatest<u64>(least(u64(whole), total), 1) : total;
  }
};

// All that the host's code and the kernels are given.
template <class K> struct TopPRows {
  Input<K> input; // its codec is the identity, since the elements that stay keep their bits
  K *values;
  K fill;
  Softmax<K> softmax;
  PerRow counts, shares;
  i64 count;
  u64 share; // the bits of a float64
  bool has_count, has_share;

  explicit TopPRows(const Job<op::KeepTop> &job)
      : input{static_cast<const K *>(job.request.x.data), job.rows, {}},
        values(static_cast<K *>(job.request.values.data)), fill(K(job.request.fill)),
        softmax(job.type, job.rows.length), counts(job.request.counts), shares(job.request.shares),
        count(job.request.count.value_or(0)),
        share(std::bit_cast<u64>(job.request.share.value_or(1))),
        has_count(job.request.count || job.request.counts),
        has_share(job.request.share || job.request.shares) {}

  // `top` is the row's least key. Where no element has mass, any p leaves the first alone.
  SEL_FN Goal goal(i64 row, K top) const {
    const i64 length = input.rows.length;
    Goal goal{length, false, false, {}};
    const i64 k = counts.data ? counts.integer(row) : count;
    if (k > 0) goal.count = least(k, length);
    if (!has_share) return goal;
    if (!softmax.has_mass(top)) return {1, false, false, {}};

    bool is_nan = false;
    const u64 bits = shares.data ? shares.bits(row) : share;
    const Part p = Part::of_bits(bits, shares.data ? shares.type : Type::Float64, is_nan);
    goal.drops_massless = true;
    goal.weighs = !is_nan && p < Part::of(false, 1, 0);
    if (goal.weighs && p.scale > 0)
      goal.share = SoftDouble::from_double_bits(p.truncated(Type::Float64));
    return goal;
  }
};

} // namespace sel::top_p
