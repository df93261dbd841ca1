// Type ids, and what the bits of each type mean.
#pragma once

#include "core/common.hpp"

namespace sel {

// The order is that of array_select/_dtypes.py.
enum class Type : u8 {
  Bool,
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int64,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};
constexpr int kTypeCount = 15;

SEL_FN constexpr bool is_complex(Type t) { return t >= Type::Complex64; }
SEL_FN constexpr bool is_float(Type t) { return t >= Type::Float16 && t <= Type::Float64; }
SEL_FN constexpr bool is_signed_integer(Type t) {
  return t == Type::Int8 || t == Type::Int16 || t == Type::Int32 || t == Type::Int64;
}

SEL_FN constexpr int size_of(Type t) {
  if (t <= Type::UInt8) return 1;
  if (t <= Type::UInt16 || t == Type::Float16 || t == Type::BFloat16) return 2;
  if (t <= Type::UInt32 || t == Type::Float32) return 4;
  return t == Type::Complex128 ? 16 : 8;
}

// The type of the real and imaginary parts; a real type is its own part.
SEL_FN constexpr Type part_of(Type t) {
  return t == Type::Complex64 ? Type::Float32 : t == Type::Complex128 ? Type::Float64 : t;
}

SEL_FN constexpr int fraction_bits(Type t) {
  return t == Type::Float16 ? 10 : t == Type::BFloat16 ? 7 : t == Type::Float32 ? 23 : 52;
}

SEL_FN constexpr u64 infinity_bits(Type t) {
  const u64 magnitude = ~u64(0) >> (65 - 8 * size_of(t));
  return magnitude >> fraction_bits(t) << fraction_bits(t);
}

SEL_FN constexpr u64 quiet_nan_bits(Type t) {
  return infinity_bits(t) | u64(1) << (fraction_bits(t) - 1);
}

// An index result, int32 or int64. A null `data` means that the caller wants none.
struct Indices {
  void *data = nullptr;
  bool wide = true;

  SEL_FN explicit operator bool() const { return data != nullptr; }
  SEL_FN i64 get(i64 at) const {
    return wide ? static_cast<const i64 *>(data)[at] : static_cast<const i32 *>(data)[at];
  }
  SEL_FN void set(i64 at, i64 index) const {
    if (wide) {
      static_cast<i64 *>(data)[at] = index;
    } else {
      static_cast<i32 *>(data)[at] = i32(index);
    }
  }
};

} // namespace sel
