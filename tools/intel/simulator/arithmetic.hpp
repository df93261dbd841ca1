// The instructions that compute: from source operands to a destination, and to flags.
#pragma once

#include "registers.hpp"
#include "settings.hpp"

namespace xe {

// `active` has the thread's lanes that no branch has turned off.
void compute(const Instruction &in, Registers &registers, LaneMask active);

// One such instruction under way.
struct Computation {
  const Instruction &in;
  Registers &registers;
  LaneMask chosen;  // by the predicate
  LaneMask enabled; // those that get a result
  Lanes a, b, c;    // the sources
  Lanes result;
  LaneMask met = 0; // the lanes in which the instruction's condition holds

  Computation(const Instruction &in, Registers &registers, LaneMask chosen, LaneMask enabled)
      : in(in), registers(registers), chosen(chosen), enabled(enabled) {}

  u64 &accumulator(int lane) {
    return registers.implicit_accumulator(in.destination, lane, settings.register_bytes);
  }
};

// For an instruction that has a float among its operands.
void compute_floats(Computation &computation);

template <class T> bool holds(Condition condition, T a, T b) {
  switch (condition) {
  case Condition::Eq: return a == b;
  case Condition::Ne: return a != b;
  case Condition::Gt: return a > b;
  case Condition::Ge: return a >= b;
  case Condition::Lt: return a < b;
  case Condition::Le: return a <= b;
  case Condition::Unordered: return a != a || b != b;
  default: return true;
  }
}

// The nearest value of an integer type.
inline i64 saturate(__int128 value, Type type) {
  const bool is_signed = is_signed_integer(type);
  const __int128 greatest = (__int128(1) << (8 * size_of(type) - is_signed)) - 1;
  return std::clamp<__int128>(value, is_signed ? -greatest - 1 : 0, greatest);
}

} // namespace xe
