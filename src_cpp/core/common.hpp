// Integer names, function qualifiers and arithmetic that every layer uses.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

// SEL_FN marks code for host and device, SEL_DEVICE code for the device alone. A back end whose
// compiler needs other qualifiers defines both before it includes this file.
#ifndef SEL_FN
#define SEL_FN inline __attribute__((always_inline))
#define SEL_DEVICE SEL_FN
#endif

// For a lambda in a kernel that DPC++ would leave as a call, with its captures in memory.
#define SEL_INLINED __attribute__((always_inline))

namespace sel {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

// Whether a back end runs its work on the host.
template <class B> constexpr bool kIsHost = requires { B::kOnHost; };

template <class K> constexpr int kBits = 8 * sizeof(K);
template <class K> constexpr K kMaxKey = K(~K(0));
template <class K> constexpr K kSignBit = K(K(1) << (kBits<K> - 1));

template <class T> SEL_FN constexpr T least(T a, T b) { return b < a ? b : a; }
template <class T> SEL_FN constexpr T greatest(T a, T b) { return a < b ? b : a; }
template <class T> SEL_FN constexpr T clamped(T x, T low, T high) {
  return least(greatest(x, low), high);
}

SEL_FN constexpr i64 ceil_div(i64 a, i64 b) { return (a + b - 1) / b; }
SEL_FN constexpr i64 round_up(i64 a, i64 unit) { return ceil_div(a, unit) * unit; }

// nvcc accepts <bit>'s counting functions in device code, but compiles them to constants.
// The number of bits up to and including the highest set one.
SEL_FN int bit_length(u64 x) { return x == 0 ? 0 : 64 - __builtin_clzll(x); }
SEL_FN int highest_bit(u32 x) { return 31 ^ __builtin_clz(x); } // x is not 0
SEL_FN int count_bits(u32 x) { return __builtin_popcount(x); }
SEL_FN int lowest_bit(u32 x) { return count_bits((x - 1) & ~x); }

// The same offset, but a loop that uses it stays scalar. Where icpx splits a vector gather into
// single loads, it takes offsets from 2^31 to 2^32 for negative ones.
SEL_FN i64 never_gathered(i64 offset) {
#if defined(__INTEL_LLVM_COMPILER) && !defined(__SYCL_DEVICE_ONLY__)
  asm("" : "+r"(offset));
#endif
  return offset;
}

// The first index in [0, count) that is not `before`, which holds for a prefix.
template <class Index, class Before> SEL_FN Index partition_point(Index count, Before before) {
  Index first = 0;
  for (; count > 1; count -= count / 2) first += before(first + count / 2 - 1) ? count / 2 : 0;
  return first + (count == 1 && before(first));
}

} // namespace sel
