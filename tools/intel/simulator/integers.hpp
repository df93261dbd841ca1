// The instructions on integers, for N lanes. They compute in 64 bits, and the destination keeps the
// low ones.
#pragma once

#include "arithmetic.hpp"

namespace xe {

template <int N> class Integers {
public:
  explicit Integers(Computation &computation)
      : now_(computation), in_(now_.in), a(now_.a), b(now_.b), c(now_.c) {}

  void compute() {
    evaluate();
    const Type type = in_.destination.type;
    if (in_.saturates) {
      const bool is_unsigned = in_.sources[0].type == Type::UQ;
      each([&](int i) {
        return saturate(is_unsigned ? __int128(u64(now_.result[i])) : now_.result[i], type);
      });
    }
    if (in_.condition != Condition::None && in_.opcode != Opcode::Cmp && !selects())
      now_.met = lanes_where(
          [&](int i) { return holds<i64>(in_.condition, extend(now_.result[i], type), 0); });
  }

private:
  bool selects() const { return in_.opcode == Opcode::Sel || in_.opcode == Opcode::Csel; }

  void evaluate() {
    using enum Opcode;
    switch (in_.opcode) {
    case Mov:
    case Movi: return each([&](int i) { return a[i]; });
    case Sel: return select(in_.condition == Condition::None ? now_.chosen : compare());
    case Csel:
      return select(lanes_where([&](int i) { return holds<i64>(in_.condition, c[i], 0); }));
    case Cmp: return each([met = i64(now_.met = compare())](i64 i) { return -(met >> i & 1); });

    case Addc:
      accumulate([&](int i) { return (u64(u32(a[i])) + u32(b[i])) >> 32; });
      [[fallthrough]];
    case Add: return each([&](int i) { return a[i] + b[i]; });
    case Add3: return each([&](int i) { return a[i] + b[i] + c[i]; });
    case Subb:
      accumulate([&](int i) { return u32(a[i]) < u32(b[i]); });
      return each([&](int i) { return a[i] - b[i]; });
    case Avg: return each([&](int i) { return (a[i] + b[i] + 1) >> 1; });
    case Mul:
    case Macl: return each([&](int i) { return a[i] * b[i]; });
    case Mach:
      accumulate([&](int i) { return a[i] * b[i]; });
      return each([&](int i) { return a[i] * b[i] >> 32; });
    case Mac: return each([&](int i) { return a[i] * b[i] + now_.accumulator(i); });
    case Mad: return each([&](int i) { return a[i] + b[i] * c[i]; });
    case Iqot: return each([&](int i) { return b[i] ? a[i] / b[i] : -1; });
    case Irem: return each([&](int i) { return b[i] ? a[i] % b[i] : -1; });

    case And: return each([&](int i) { return a[i] & b[i]; });
    case Or: return each([&](int i) { return a[i] | b[i]; });
    case Xor: return each([&](int i) { return a[i] ^ b[i]; });
    case Not: return each([&](int i) { return ~a[i]; });
    case Bfn: return apply_truth_table();

    case Shl:
    case Shr:
    case Asr: return shift();
    case Rol: return each([&](int i) { return rotated_left(a[i], b[i]); });
    case Ror: return each([&](int i) { return rotated_left(a[i], -b[i]); });

    case Lzd: return each([&](int i) { return std::countl_zero(u32(a[i])); });
    case Cbit:
      return each(
          [&](int i) { return std::popcount(field(a[i], 0, std::min(source_bits(), 32))); });
    case Fbl: return each([&](int i) { return u32(a[i]) ? std::countr_zero(u32(a[i])) : -1; });
    case Fbh: return each([&](int i) { return first_bit_from_top(a[i]); });
    case Bfrev: return each([&](int i) { return reversed(a[i]); });
    case Bfe: return each([&](int i) { return extracted(c[i], b[i] & 31, a[i] & 31); });
    case Bfi1: return each([&](int i) { return low_bits(a[i] & 31) << (b[i] & 31); });
    case Bfi2: return each([&](int i) { return inserted(c[i], b[i], a[i]); });
    default: fail("this instruction is not modelled for integers");
    }
  }

  template <class Formula> void each(Formula formula) {
    for (i64 i = 0; i < N; ++i) now_.result[i] = formula(i);
  }

  template <class Formula> void accumulate(Formula formula) {
    for_each_lane(now_.enabled, [&](int i) { now_.accumulator(i) = formula(i); });
  }

  template <class Test> static LaneMask lanes_where(Test test) {
    u64 lanes = 0;
    for (u64 i = 0; i < N; ++i) lanes |= u64(test(i)) << i;
    return lanes;
  }

  void select(i64 first) {
    each([&](i64 i) { return b[i] ^ ((a[i] ^ b[i]) & -(first >> i & 1)); });
  }

  // The lanes in which the condition holds between the first two sources.
  LaneMask compare() const {
    const bool is_unsigned = in_.sources[0].type == Type::UQ || in_.sources[1].type == Type::UQ;
    const auto less = [flip = is_unsigned ? INT64_MIN : 0](const Lanes &x, const Lanes &y) {
      return lanes_where([&](int i) { return (x[i] ^ flip) < (y[i] ^ flip); });
    };
    switch (in_.condition) {
    case Condition::Eq: return lanes_where([&](int i) { return a[i] == b[i]; });
    case Condition::Ne: return lanes_where([&](int i) { return a[i] != b[i]; });
    case Condition::Lt: return less(a, b);
    case Condition::Gt: return less(b, a);
    case Condition::Ge: return ~less(a, b);
    case Condition::Le: return ~less(b, a);
    default: fail("this condition is not modelled for integers");
    }
  }

  // Bit m of the table is the result where the sources' bits are m & 1, m & 2 and m & 4.
  void apply_truth_table() {
    const auto entry = [&](int m) { return -i64(in_.truth_table >> m & 1); };
    const auto choose = [](i64 by, i64 clear, i64 set) { return (by & set) | (~by & clear); };
    each([&](int i) {
      const auto half = [&](int m) {
        return choose(b[i], choose(a[i], entry(m), entry(m + 1)),
                      choose(a[i], entry(m + 2), entry(m + 3)));
      };
      return choose(c[i], half(0), half(4));
    });
  }

  int source_bits() const { return 8 * size_of(in_.sources[0].type); }

  void shift() {
    const Type type = in_.sources[0].type;
    const int result_bits = 8 * size_of(in_.destination.type);
    const i64 counts = std::max(source_bits(), result_bits) == 64 ? 63 : 31;
    if (in_.opcode == Opcode::Shl) return each([&](int i) { return u64(a[i]) << (b[i] & counts); });
    if (in_.opcode == Opcode::Shr) {
      // A narrow signed source is extended to 32 bits first, unless the result is narrow too.
      const bool widens = is_signed_integer(type) && result_bits > 16;
      const u64 kept = ~u64(0) >> (64 - std::max(source_bits(), widens ? 32 : 16));
      return each([&](int i) { return (a[i] & kept) >> (b[i] & counts); });
    }
    // The top bit of an unsigned word or double word counts as a sign here.
    const i64 unused = type == Type::UD || type == Type::UW ? 64 - source_bits() : 0;
    each([&](int i) { return i64(u64(a[i]) << unused) >> unused >> (b[i] & counts); });
  }

  u64 rotated_left(i64 value, int count) const {
    return source_bits() == 64   ? std::rotl(u64(value), count & 63)
           : source_bits() == 32 ? std::rotl(u32(value), count & 31)
                                 : std::rotl(u16(value), count & 15);
  }

  // Of those that differ from the sign.
  static int first_bit_from_top(i64 value) {
    const u32 bits = value < 0 ? ~value : value;
    return bits ? std::countl_zero(bits) : -1;
  }

  static u32 reversed(u32 value) {
    u32 result = 0;
    for (int bit = 0; bit < 32; ++bit) result = result << 1 | field(value, bit, 1);
    return result;
  }

  i64 extracted(i64 value, int first, int count) const {
    const i64 bits = value >> first & low_bits(count);
    const bool is_negative = count && in_.destination.type == Type::D && bits >> (count - 1);
    return is_negative ? bits - (i64(1) << count) : bits;
  }

  // `base`, with `bits` in the place of the field that `mask` covers.
  static i64 inserted(i64 base, i64 bits, i64 mask) {
    return (u32(mask) ? bits << std::countr_zero(u32(mask)) & mask : 0) | (base & ~mask);
  }

  Computation &now_;
  const Instruction &in_;
  const Lanes &a, &b, &c;
};

} // namespace xe
