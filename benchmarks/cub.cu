// CUB's sorts and top-k, as peers.
#include "peer_job.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define SORT(dtype, Key)                                                                           \
  ENTRY(sort_##dtype) {                                                                            \
    return cub::DeviceRadixSort::SortKeys(job->temporary, job->bytes, KEYS(Key), job->length, 0,   \
                                          8 * sizeof(Key), job->stream);                           \
  }
SORT(uint8, uint8_t)
SORT(int16, int16_t)
SORT(float16, __half)
SORT(float32, float)
SORT(float64, double)
SORT(int64, int64_t)

ENTRY(argsort_float32) {
  return cub::DeviceRadixSort::SortPairs(job->temporary, job->bytes, KEYS(float), job->indices,
                                         job->indices_out, job->length, 0, 32, job->stream);
}

ENTRY(sort_rows_float32) {
  return cub::DeviceSegmentedSort::StableSortKeys(job->temporary, job->bytes, KEYS(float),
                                                  job->elements, job->rows, job->offsets,
                                                  job->offsets + 1, job->stream);
}

ENTRY(argsort_rows_float32) {
  return cub::DeviceSegmentedSort::StableSortPairs(
      job->temporary, job->bytes, KEYS(float), job->indices, job->indices_out, job->elements,
      job->rows, job->offsets, job->offsets + 1, job->stream);
}

#if CUB_VERSION >= 300500
#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>

namespace execution = cuda::execution;

ENTRY(top_k_float32) {
  const auto anyhow = execution::require(execution::determinism::not_guaranteed,
                                         execution::output_ordering::unsorted);
  return cub::DeviceTopK::MaxPairs(
      job->temporary, job->bytes, KEYS(float), cuda::counting_iterator<int>(0), job->indices_out,
      job->length, job->k, cuda::std::execution::env{cuda::stream_ref(job->stream), anyhow});
}

// CUB wants a small bound on the length of these rows when it is compiled.
template <class Key> static int top_k_rows(Job *job) {
  constexpr int kLongest = 256;
  const auto anyhow =
      execution::require(execution::determinism::not_guaranteed, execution::tie_break::unspecified,
                         execution::output_ordering::unsorted);
  return cub::DeviceBatchedTopK::MaxPairs(
      job->temporary, job->bytes, row_starts(static_cast<const Key *>(job->keys), job->length),
      row_starts(static_cast<Key *>(job->keys_out), job->k),
      cuda::make_constant_iterator(cuda::counting_iterator<int>(0)),
      row_starts(job->indices_out, job->k),
      cuda::args::immediate{job->length, cuda::args::bounds<1, kLongest>()},
      cuda::args::immediate{job->k, cuda::args::bounds<1, kLongest>()},
      cuda::args::immediate{int64_t(job->rows)},
      cuda::std::execution::env{cuda::stream_ref(job->stream), anyhow});
}

ENTRY(top_k_rows_float32) { return top_k_rows<float>(job); }
ENTRY(top_k_rows_bfloat16) { return top_k_rows<__nv_bfloat16>(job); }
#endif
