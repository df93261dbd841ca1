// The CUDA back end: primitives/gpu/group.hpp's interface, and launches on one stream.
// Include it before any other header of ours.
#pragma once

#define SEL_FN __host__ __device__ __forceinline__
#define SEL_DEVICE __device__ __forceinline__

#include "primitives/gpu/group.hpp"

#include <cuda_runtime.h>
#include <stdexcept>
#include <string>

namespace sel {

// A sub-group is a warp, or half of one under Intel's policy, which the tests also run here.
struct CudaGroup {
  i64 first;

  SEL_DEVICE i64 index() const { return first + blockIdx.x; }
  SEL_DEVICE int size() const { return blockDim.x; }
  SEL_DEVICE int id() const { return threadIdx.x; }
  SEL_DEVICE int sub_group() const { return threadIdx.x / kSubGroup; }
  SEL_DEVICE int lane() const { return threadIdx.x % kSubGroup; }
  SEL_DEVICE CudaGroup afresh(u32) const { return *this; } // there are registers enough

  // __syncthreads needs each warp to arrive as one, and collectives of half-warps may divide it.
  SEL_DEVICE void barrier() const {
    if constexpr (kSubGroup == 32) {
      __syncthreads();
    } else {
      asm volatile("barrier.sync 0;" ::: "memory");
    }
  }
  SEL_DEVICE void sub_barrier() const { __syncwarp(lanes()); }
  SEL_DEVICE void fence() const { __threadfence(); }

  SEL_DEVICE u32 ballot(bool condition) const {
    return (__ballot_sync(lanes(), condition) & lanes()) >> first_lane();
  }
  template <class T> SEL_DEVICE T shuffle(T value, int lane) const {
    return __shfl_sync(lanes(), value, lane, kSubGroup);
  }
  template <class T> SEL_DEVICE T shuffle_xor(T value, int mask) const {
    return __shfl_xor_sync(lanes(), value, mask, kSubGroup);
  }
  SEL_DEVICE u32 sum(u32 value) const { return __reduce_add_sync(lanes(), value); }
  SEL_DEVICE u32 min(u32 value) const { return __reduce_min_sync(lanes(), value); }
  SEL_DEVICE u32 max(u32 value) const { return __reduce_max_sync(lanes(), value); }

  // Two instructions, of which the second can go to the otherwise idle multiplier.
  template <class K> static SEL_DEVICE u32 add_greater(u32 x, u32 y, K a, K b) {
    if constexpr (sizeof(K) == 8) {
      asm("{.reg .u64 t; add.cc.u64 t, %2, %3; addc.u32 %0, %0, %1;}"
          : "+r"(x)
          : "r"(y), "l"(a), "l"(~b));
    } else {
      asm("{.reg .u32 t; add.cc.u32 t, %2, %3; addc.u32 %0, %0, %1;}"
          : "+r"(x)
          : "r"(y), "r"(u32(a)), "r"(~u32(b)));
    }
    return x;
  }

#if __CUDA_ARCH__ >= 900 // earlier GPUs take several instructions for each
  static SEL_DEVICE void order_halves(u32 &a, u32 &b) {
    const u32 lesser = __vminu2(a, b);
    b = __vmaxu2(a, b);
    a = lesser;
  }
#endif

  SEL_DEVICE u32 local_add(u32 *at, u32 value) const { return atomicAdd(at, value); }
  SEL_DEVICE u32 global_add(u32 *at, u32 value) const { return atomicAdd(at, value); }
  SEL_DEVICE void global_max(u32 *at, u32 value) const { atomicMax(at, value); }
  SEL_DEVICE u32 global_load(u32 *at) const { return *static_cast<volatile u32 *>(at); }
  SEL_DEVICE void global_store(u32 *at, u32 value) const {
    *static_cast<volatile u32 *>(at) = value;
  }

  // The sub-group's place in its warp.
  static SEL_DEVICE int first_lane() { return threadIdx.x % 32 / kSubGroup * kSubGroup; }
  static SEL_DEVICE u32 lanes() { return low_bits(kSubGroup) << first_lane(); }
};

// Groups that should be resident on a multiprocessor, which caps a kernel's registers.
// With 0, ptxas guesses.
template <class Kernel, int Unstated> constexpr int kResident = Unstated;
template <class Kernel, int Unstated>
  requires requires { Kernel::kResident; }
constexpr int kResident<Kernel, Unstated> = Kernel::kResident;

template <class Kernel>
__global__ void __launch_bounds__(kGroup, (kResident<Kernel, 0>))
    run_item_kernel(const __grid_constant__ Kernel kernel, i64 first, i64 count) {
  const i64 item = first + i64(blockIdx.x) * blockDim.x + threadIdx.x;
  if (item < count) kernel(item);
}

// A kernel gets more than 48 KB of local memory only if it asks for them when it is launched.
template <class Kernel>
constexpr int kAskedBytes =
    sizeof(typename Kernel::Local) > 48 << 10 ? sizeof(typename Kernel::Local) : 0;

template <class Kernel>
__global__ void __launch_bounds__(kGroup, (kResident<Kernel, 1>))
    run_group_kernel(const __grid_constant__ Kernel kernel, i64 first) {
  CudaGroup group{first};
  if constexpr (kAskedBytes<Kernel> != 0) {
    extern __shared__ uint4 asked[];
    kernel(group, *reinterpret_cast<typename Kernel::Local *>(asked));
  } else {
    __shared__ typename Kernel::Local local;
    kernel(group, local);
  }
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

struct Cuda {
  static constexpr i64 kMaxGroups = 1 << 30;

  cudaStream_t stream;

  void zero(void *at, i64 bytes) { check(cudaMemsetAsync(at, 0, bytes, stream)); }

  template <class Kernel> void items(const Kernel &kernel, i64 count) {
    constexpr i64 kSize = 128;
    for (i64 first = 0; first < count; first += kMaxGroups * kSize) {
      run_item_kernel<<<least(ceil_div(count - first, kSize), kMaxGroups), kSize, 0, stream>>>(
          kernel, first, count);
      check(cudaGetLastError());
    }
  }

  template <class Kernel> void groups(const Kernel &kernel, i64 count, int size) {
    constexpr int kBytes = kAskedBytes<Kernel>;
    static_assert(kBytes <= 99 << 10, "the most that every GPU from Ampere on gives a group");
    if (kBytes != 0)
      check(cudaFuncSetAttribute(run_group_kernel<Kernel>,
                                 cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
    for (i64 first = 0; first < count; first += kMaxGroups) {
      run_group_kernel<<<least(count - first, kMaxGroups), size, kBytes, stream>>>(kernel, first);
      check(cudaGetLastError());
    }
  }
};

} // namespace sel
