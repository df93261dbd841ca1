#pragma once

#include "strategies/network/kernels.hpp"
#include "strategies/network/plan.hpp"

namespace sel::network {

template <class K, int N, class B, class R> void launch_of_size(B &backend, const Job<R> &job) {
  backend.items(NetworkSort<K, N>{input_of<K>(job), output_of<K>(job), int(kept(job))},
                job.rows.count);
}

template <class K, int N, class B> void launch_of_size(B &backend, const Job<op::Select> &job) {
  const Input<K> input = input_of<K>(job);
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    if constexpr (N == 32) {
      if (epilogue.query.last_rank(job.rows.length) <= N / 2)
        return backend.items(NetworkSelect<K, Real, N, N / 2>{input, epilogue}, job.rows.count);
    }
    backend.items(NetworkSelect<K, Real, N>{input, epilogue}, job.rows.count);
  });
}

template <class K, class B, class R> void launch(B &backend, const Strategy &, const Job<R> &job) {
  constexpr int kLongest = kPolicy.network_items(sizeof(K));
  if (job.rows.length == 1) return launch_of_size<K, 1>(backend, job);
  if (job.rows.length <= 8) return launch_of_size<K, 8>(backend, job);
  if (job.rows.length <= 16) return launch_of_size<K, least(kLongest, 16)>(backend, job);
  launch_of_size<K, kLongest>(backend, job);
}

} // namespace sel::network
