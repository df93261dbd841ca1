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
  Time, // datetime64 and timedelta64: an int64 whose least value is NaT
};
constexpr int kTypeCount = 16;

SEL_FN constexpr bool is_complex(Type t) { return t == Type::Complex64 || t == Type::Complex128; }
SEL_FN constexpr bool is_float(Type t) { return t >= Type::Float16 && t <= Type::Float64; }
SEL_FN constexpr bool is_signed_integer(Type t) {
  return t == Type::Int8 || t == Type::Int16 || t == Type::Int32 || t == Type::Int64 ||
         t == Type::Time;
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

// The bits of an element of any real type.
SEL_FN u64 read_bits(const void *data, i64 at, Type type) {
  const int bytes = size_of(type);
  return bytes == 8   ? static_cast<const u64 *>(data)[at]
         : bytes == 4 ? static_cast<const u32 *>(data)[at]
         : bytes == 2 ? static_cast<const u16 *>(data)[at]
                      : static_cast<const u8 *>(data)[at];
}

// Calls `use` with an array of any real type, as unsigned integers of its width.
template <class Use> SEL_FN void with_width(const void *data, int bytes, Use use) {
  if (bytes == 4) return use(static_cast<const u32 *>(data));
  if (bytes == 8) return use(static_cast<const u64 *>(data));
  if (bytes == 2) return use(static_cast<const u16 *>(data));
  use(static_cast<const u8 *>(data));
}

// Indices as users give them, of any integer type. One beyond int64 reads as the greatest int64.
struct GivenIndices {
  const void *data;
  Type type;

  SEL_FN i64 operator[](i64 at) const {
    const u64 bits = read_bits(data, at, type);
    const int spare = 64 - 8 * size_of(type);
    return is_signed_integer(type) ? i64(bits << spare) >> spare
                                   : i64(least(bits, kSignBit<u64> - 1));
  }
};

// An index result, int32 or int64. A null `data` means that the caller wants none.
struct Indices {
  void *data = nullptr;
  bool wide = true;

  SEL_FN explicit operator bool() const { return data != nullptr; }
  SEL_FN i64 get(i64 at) const {
    return wide ? static_cast<const i64 *>(data)[at] : static_cast<const i32 *>(data)[at];
  }
  // For an index below 2^32. It has no branch, so several loads can be in flight.
  SEL_FN u32 low_word(i64 at) const { return static_cast<const u32 *>(data)[at << wide]; }
  SEL_FN void set(i64 at, i64 index) const {
    if (wide) {
      static_cast<i64 *>(data)[at] = index;
    } else {
      static_cast<i32 *>(data)[at] = i32(index);
    }
  }
};

} // namespace sel
