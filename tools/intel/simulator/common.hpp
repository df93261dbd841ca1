// A simulator of Intel's GPUs, from Xe-LP to Xe3. docs/intel-simulator.md says what it can show.
//
//   layer.cpp        sits between Level Zero's loader and Intel's driver
//   memory.cpp       the allocations, and the check of each address against them
//   module.cpp       reads a kernel out of the binary that Intel's compiler made
//   parser.cpp       turns the disassembly of a kernel into instructions
//   launch.cpp       gives each hardware thread its arguments, and schedules the threads
//   thread.cpp       runs one thread: branches and barriers
//   arithmetic.cpp   the instructions that compute, with integers.hpp and floats.cpp
//   lsc.cpp          loads, stores and atomics; data_port.cpp has those of Xe-LP
//
// This file has the small helpers that they share.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <sstream>
#include <stdexcept>
#include <string>

namespace xe {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

template <class... Parts> std::string concatenate(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// Ends the command: either the kernel did something wrong, or the simulator does not model it.
template <class... Parts> [[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  throw std::runtime_error(concatenate(parts...));
}

inline std::string hex(u64 value) { return concatenate("0x", std::hex, value); }

// These two need no alignment.
template <class T> T get(const void *at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}
template <class T> void put(void *at, T value) { std::memcpy(at, &value, sizeof value); }

constexpr u32 low_bits(int count) { return u32((u64(1) << count) - 1); }

// The `count` bits of `word` from bit `first` up.
constexpr u32 field(u32 word, int first, int count) { return word >> first & low_bits(count); }

// Bit i of a lane mask stands for lane i of a thread or an instruction.
constexpr int kMaxLanes = 32;
using LaneMask = u32;

template <class Visit> void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

} // namespace xe
