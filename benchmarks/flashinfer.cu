// Two peers from the headers in FlashInfer's wheel. Its own module takes minutes to compile.
#define CUB_DISABLE_TOPK_UNSUPPORTED_ARCH_ASSERT // as in FlashInfer, so that any architecture
                                                 // compiles
#include "peer_job.cuh"

#include <cub/device/device_batched_topk.cuh>
#include <flashinfer/math.cuh>
#include <flashinfer/topk.cuh>

// What FlashInfer's top_k calls when it is asked for our tie rule. The results are in no order.
ENTRY(top_k_rows_float32) {
  namespace execution = cuda::execution;
  const auto bounded = [](int64_t value) {
    return cuda::args::immediate{value, cuda::args::bounds<int64_t(1), int64_t(1) << 21>()};
  };
  const auto rule = execution::require(execution::determinism::gpu_to_gpu,
                                       execution::tie_break::prefer_smaller_index,
                                       execution::output_ordering::unsorted);
  return cub::DeviceBatchedTopK::MaxPairs(
      job->temporary, job->bytes, row_starts(static_cast<const float *>(job->keys), job->length),
      row_starts(static_cast<float *>(job->keys_out), job->k),
      cuda::make_constant_iterator(cuda::counting_iterator<int>(0)),
      row_starts(job->indices_out, job->k), bounded(job->length), bounded(job->k),
      cuda::args::immediate{int64_t(job->rows)},
      cuda::std::execution::env{cuda::stream_ref(job->stream), rule});
}

// top_k_mask_logits. It keeps all that tie with the k-th. Its temporary memory starts as zero.
ENTRY(keep_top_float32) {
  job->bytes = 1 << 20;
  if (!job->temporary) return cudaSuccess;
  return flashinfer::sampling::RadixTopKMaskLogitsMultiCTA<float, int>(
      static_cast<float *>(const_cast<void *>(job->keys)), static_cast<float *>(job->keys_out),
      nullptr, job->rows, job->k, job->length,
      static_cast<flashinfer::sampling::RadixRowState *>(job->temporary), job->stream);
}
