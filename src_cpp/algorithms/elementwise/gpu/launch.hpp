// All but FillAround need only `items` of a back end, so the host runs them too. For complex types,
// K is as wide as a part.
#pragma once

#include "algorithms/elementwise/gpu/fill_around.hpp"
#include "algorithms/elementwise/gpu/plan.hpp"
#include "algorithms/elementwise/kernels.hpp"
#include "primitives/item_loop.hpp"
#include "primitives/upload.hpp"

namespace sel::elementwise {

// Every item pays for the size of a kernel's argument, so arrays of few dimensions have their own.
template <class T, int N = kMaxBatchDimensions, class B, class R>
void launch_copy(B &backend, const Job<R> &job, const void *input, void *output, T constant) {
  const std::vector<Dimension> &dimensions = *job.request.dimensions;
  if (dimensions.size() > N)
    return launch_copy<T, R::kMaxDimensions>(backend, job, input, output, constant);
  CopyKernel<T, N> kernel{static_cast<const T *>(input), static_cast<T *>(output), constant};
  kernel.lattice.assign(dimensions);
  backend.items(kernel, job.rows.count);
}

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Copy> &job) {
  with_element<K>(job.type, [&](auto unused) {
    launch_copy(backend, job, job.request.x.data, job.request.values.data, unused);
  });
}

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Fill> &job) {
  launch_copy(backend, job, nullptr, job.request.x.data, K(job.request.bits));
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::FillAround> &job) {
  if constexpr (sizeof(K) > 1) {
    const FillAroundKernel<K> kernel(job);
    backend.groups(kernel, job.rows.count * kernel.pieces.value(), kGroup);
  }
}

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Write> &job) {
  if constexpr (sizeof(K) == 8) upload(backend, *job.request.words, job.request.x.data);
}

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Take> &job) {
  const GivenIndices indices{job.request.indices.data, job.request.indices.type};
  with_element<K>(job.type, [&]<class T>(T) {
    backend.items(TakeKernel<T>{static_cast<const T *>(job.request.x.data), job.rows, indices,
                                static_cast<T *>(job.request.values.data),
                                Slots(job.rows, job.request.count)},
                  job.rows.count * job.request.count);
  });
}

template <class K, class T> TruncateKernel<T> truncate_kernel(const Job<op::Truncate> &job) {
  const op::Truncate &request = job.request;
  std::array<K, sizeof(T) / sizeof(K)> fill;
  fill.fill(K(request.fill));
  return {static_cast<const T *>(job.request.x.data),
          job.rows,
          PerRow(request.lengths),
          indices_of(request.indices),
          static_cast<T *>(job.request.values.data),
          std::bit_cast<T>(fill),
          Slots(job.rows, job.rows.length)};
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::Truncate> &job) {
  with_element<K>(job.type, [&]<class T>(T) {
    launch_brief(backend, truncate_kernel<K, T>(job), job.rows.count * job.rows.length);
  });
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::ComplexKeys> &job) {
  if constexpr (sizeof(K) >= 4) {
    launch_brief(backend,
                 ComplexKeysKernel<K>{static_cast<const K *>(job.request.x.data), job.rows.stride,
                                      Codec<K>(part_of(job.type), job.request.ordering),
                                      job.request.major.data, job.request.minor.data,
                                      job.request.lumps_nans},
                 job.rows.length);
  }
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::PackKeys> &job) {
  if constexpr (sizeof(K) < 8) {
    const CoOperand<> &next = job.request.next;
    launch_brief(
        backend,
        PackKeysKernel<K>{input_of<K>(job),
                          {static_cast<const K *>(job.request.next.data), next.rows,
                           Codec<K>(next ? next.type : job.type, job.request.next_ordering)},
                          indices_of(job.request.packed),
                          job.request.shift,
                          Slots(job.rows, job.rows.length)},
        job.rows.count * job.rows.length);
  }
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::PackColumns> &job) {
  const op::PackColumns &request = job.request;
  const i64 words = request.words(job.rows.length);
  backend.items(PackColumnsKernel<K>{input_of<K>(job), static_cast<const K *>(request.least.data),
                                     indices_of(request.packed), request.bits, request.per_word,
                                     Slots(job.rows, words)},
                job.rows.count * words);
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::ConvertMembers> &job) {
  const Codec<K> codec(job.type, {});
  const K stand_in = codec.is_bool() ? K(1) : codec.decode(kMaxKey<K>);
  backend.items(ConvertMembersKernel<K>{job.request.members.data, job.request.members.type,
                                        static_cast<K *>(job.request.x.data), job.type, stand_in,
                                        job.request.has_greatest.data},
                job.rows.length);
}

} // namespace sel::elementwise
