#pragma once

#include "algorithms/sort/gpu/network/kernels.hpp"
#include "algorithms/sort/gpu/network/plan.hpp"

namespace sel::network {

template <class K, int N, class B, OneOf<op::Sort, op::TopK> R>
void launch_of_size(B &backend, const Job<R> &job) {
  backend.items(
      NetworkSort<K, N>{input_of<K>(job), Lengths(job), output_of<K>(job), int(kept(job))},
      job.rows.count);
}

template <class K, int N, int Last = N - 1, class B>
void launch_of_size(B &backend, const Job<op::Select> &job) {
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    backend.items(NetworkSelect<K, Real, N, Last>{input_of<K>(job), epilogue}, job.rows.count);
  });
}

template <class K, int N = kLeastHalfNetwork, class B>
void launch_half(B &backend, const Job<op::Select> &job) {
  if constexpr (N < kPolicy.half_network_items(sizeof(K))) {
    if (job.rows.length > N) return launch_half<K, next_half_network(N)>(backend, job);
  }
  launch_of_size<K, N, N / 2>(backend, job);
}

template <class K, class B, class R>
void launch(B &backend, const Strategy &plan, const Job<R> &job) {
  constexpr int kLongest = kPolicy.network_items(sizeof(K));
  if (job.rows.length == 1) return launch_of_size<K, 1>(backend, job);
  if (job.rows.length <= 8) return launch_of_size<K, 8>(backend, job);
  if (job.rows.length <= 16) return launch_of_size<K, least(kLongest, 16)>(backend, job);
  if constexpr (std::same_as<R, op::Select> && kLongest >= kLeastHalfNetwork) {
    if (plan.half) return launch_half<K>(backend, job);
  }
  launch_of_size<K, kLongest>(backend, job);
}

} // namespace sel::network
