// The ways in which an item gets elements of a row into its registers. Row::load chooses one.
#pragma once

#include "core/layout.hpp"
#include "core/policy.hpp"

namespace sel {

// Neighbouring elements that one instruction loads.
template <class K> constexpr int kPack = 16 / sizeof(K);

// So many of them, or fewer.
template <class K, int Width> struct Pack {
  static constexpr int kAlignment =
      clamped<int>(kPolicy.pack_alignment, sizeof(K), Width * sizeof(K));

  alignas(kAlignment) K raws[Width];

  static SEL_FN bool is_aligned(const K *at) {
    return kAlignment == sizeof(K) || reinterpret_cast<std::uintptr_t>(at) % kAlignment == 0;
  }

  static SEL_FN void load(const K *at, K *to) {
    const Pack pack = *reinterpret_cast<const Pack *>(at);
#pragma unroll
    for (int i = 0; i < Width; ++i) to[i] = pack.raws[i];
  }

  static SEL_FN void store(const K *from, K *at) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < Width; ++i) pack.raws[i] = from[i];
    *reinterpret_cast<Pack *>(at) = pack;
  }
};

// Where an item's elements lie in a row: in packs that start at first, first + spacing, ...
template <int Width> struct Places {
  i64 first;
  int spacing;
  int real; // the rest are past the end of the row

  static SEL_FN int offset(u32 j, int spacing) { return int(j / Width * spacing + j % Width); }
  SEL_FN i64 operator[](u32 j) const { return first + offset(j, spacing); }
};

// The next two load one element at a time, and leave arbitrary bits past the end. Each has:
//
//   strided    for one stride, where `distance` from pack to pack fits in 32 bits
//   anywhere   for all else. Unrolled, it would be most of a kernel's code and registers, so it
//              loads up to kTurn elements in each turn of a loop, which cannot index the registers
constexpr int kTurn = 4;

// For Policy::skips_loads: past the end it loads nothing.
struct SkippingLoads {
  template <class K, int N, int Width>
  static SEL_FN void strided(K (&raws)[N], const K *data, i32 step, i32 distance,
                             Places<Width> places) {
    // It walks in bytes. From indices, nvcc would work out each address anew, in ten instructions.
    const char *at = reinterpret_cast<const char *>(data + places.first * step);
    const i64 within = step * i64(sizeof(K)),
              between = distance * i64(sizeof(K)) - (Width - 1) * within;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      if (j > 0) at += j % Width ? within : between;
      raws[j] = j < places.real ? *reinterpret_cast<const K *>(at) : K(0);
    }
  }

  // Each turn shifts the registers along. The last must end at element N - 1, so unless N is a
  // whole number of turns, the first starts before element 0, and those places drop out.
  template <class K, int N, class AnyPlaces>
  static SEL_FN void anywhere(K (&raws)[N], const K *data, const Stride &stride, AnyPlaces places) {
    constexpr int kCount = least(N, kTurn), kEarly = (kCount - N % kCount) % kCount;
#pragma unroll
    for (int j = 0; j < N; ++j) raws[j] = 0;
#pragma unroll 1
    for (int done = -kEarly; done < N; done += kCount) {
#pragma unroll
      for (int j = 0; j < N - kCount; ++j) raws[j] = raws[j + kCount];
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if ((i >= kEarly || done >= 0) && done + i < places.real)
          raws[N - kCount + i] = data[stride.wrapped(places[done + i])];
      }
    }
  }
};

// Otherwise it loads a real element again, so that no load has a condition.
struct RepeatingLoads {
  template <class K, int N, int Width>
  static SEL_FN void strided(K (&raws)[N], const K *data, i32 step, i32 distance,
                             Places<Width> places) {
    const K *at = data + (places.real > 0 ? places.first : 0) * step;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      if (j > 0) at += j >= places.real ? 0 : j % Width ? step : distance - (Width - 1) * step;
      raws[j] = *at;
    }
  }

  // Each turn offers its elements to every register. To shift them, Intel's compiler would take
  // twice as many. The loop has one turn or at least three, since that compiler miscompiles a loop
  // of two; see docs/intel-compiler-fault.md.
  template <class K, int N, class AnyPlaces>
  static SEL_FN void anywhere(K (&raws)[N], const K *data, const Stride &stride, AnyPlaces places) {
    constexpr int kCount = N <= kTurn ? N : 2;
#pragma unroll
    for (int j = 0; j < N; ++j) raws[j] = 0;
#pragma unroll 1
    for (int done = 0; done < N; done += kCount) {
      K fresh[kCount];
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const i64 place = places[done + i];
        fresh[i] = data[stride.wrapped(done + i < places.real ? place : 0)];
      }
#pragma unroll
      for (int j = 0; j < N; ++j) {
        const K kept = raws[j], offered = fresh[j % kCount];
        raws[j] = j / kCount * kCount == done ? offered : kept;
      }
    }
  }
};

using Loads = std::conditional_t<kPolicy.skips_loads, SkippingLoads, RepeatingLoads>;

} // namespace sel
