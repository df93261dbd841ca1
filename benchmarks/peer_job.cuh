// What cub.py passes to a compiled peer. Every entry point takes a Job, and returns a cudaError_t.
#pragma once

#include <cstdint>
#include <cub/version.cuh>

// Dense or ragged rows. With no `temporary`, a call only sets `bytes` to what it needs.
struct Job {
  void *temporary;
  size_t bytes;
  const void *keys;
  void *keys_out;
  const int *indices; // of each key in its row
  int *indices_out;
  const int *offsets; // where each row starts, and the last one ends
  cudaStream_t stream;
  int rows, length, k;
  int64_t elements; // of all rows
};

#define ENTRY(name) extern "C" __attribute__((visibility("default"))) int name(Job *job)
#define KEYS(Key) static_cast<const Key *>(job->keys), static_cast<Key *>(job->keys_out)

#if CUB_VERSION >= 300500
#include <cuda/iterator>

template <class T> auto row_starts(T *first, int length) {
  return cuda::make_strided_iterator(cuda::make_counting_iterator(first), length);
}
#endif
