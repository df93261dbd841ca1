// CUB's sorts and top-k, as peers. Every entry point takes a Job, and returns a cudaError_t.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

// Dense rows. With no `temporary`, a call only sets `bytes` to what it needs.
struct Job {
  void *temporary;
  size_t bytes;
  const void *keys;
  void *keys_out;
  const int *indices; // of each key in its row
  int *indices_out;
  const int *offsets; // where each row starts, and the last one ends
  int rows, length, k;
};

#define ENTRY(name) extern "C" __attribute__((visibility("default"))) int name(Job *job)
#define KEYS(Key) static_cast<const Key *>(job->keys), static_cast<Key *>(job->keys_out)

#define SORT(dtype, Key)                                                                           \
  ENTRY(sort_##dtype) {                                                                            \
    return cub::DeviceRadixSort::SortKeys(job->temporary, job->bytes, KEYS(Key), job->length);     \
  }
SORT(uint8, uint8_t)
SORT(int16, int16_t)
SORT(float16, __half)
SORT(float32, float)
SORT(float64, double)
SORT(int64, int64_t)

ENTRY(argsort_float32) {
  return cub::DeviceRadixSort::SortPairs(job->temporary, job->bytes, KEYS(float), job->indices,
                                         job->indices_out, job->length);
}

ENTRY(argsort_rows_float32) {
  return cub::DeviceSegmentedSort::StableSortPairs(
      job->temporary, job->bytes, KEYS(float), job->indices, job->indices_out,
      int64_t(job->rows) * job->length, job->rows, job->offsets, job->offsets + 1);
}

#if CUB_VERSION >= 300500
#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>

namespace execution = cuda::execution;

ENTRY(top_k_float32) {
  const auto anyhow = execution::require(execution::determinism::not_guaranteed,
                                         execution::output_ordering::unsorted);
  return cub::DeviceTopK::MaxPairs(job->temporary, job->bytes, KEYS(float),
                                   cuda::counting_iterator<int>(0), job->indices_out, job->length,
                                   job->k, cuda::std::execution::env{anyhow});
}

template <class T> static auto row_starts(T *first, int length) {
  return cuda::make_strided_iterator(cuda::make_counting_iterator(first), length);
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
      cuda::args::immediate{int64_t(job->rows)}, cuda::std::execution::env{anyhow});
}

ENTRY(top_k_rows_float32) { return top_k_rows<float>(job); }
ENTRY(top_k_rows_bfloat16) { return top_k_rows<__nv_bfloat16>(job); }
#endif
