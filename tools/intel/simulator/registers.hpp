// One thread's registers, and how an instruction's operands are read from and written to them.
// The number of lanes, N, is a template argument so that the loops over lanes vectorise.
#pragma once

#include "instruction.hpp"

#include <algorithm>
#include <array>
#include <cfenv>

namespace xe {

// A value for each lane. An integer is extended to 64 bits, and a float is held as its bits.
struct alignas(64) Lanes : std::array<i64, kMaxLanes> {};

// Calls use(T()), where T is the integer that holds an element of this type.
template <class Use> auto with_integer_type(Type type, Use use) {
  switch (type) {
  case Type::UB: return use(u8());
  case Type::B: return use(i8());
  case Type::UW:
  case Type::HF: return use(u16());
  case Type::W: return use(i16());
  case Type::UD:
  case Type::F: return use(u32());
  case Type::D: return use(i32());
  default: return use(i64());
  }
}

// The low bits of `bits` that the type has, as a lane holds them.
inline i64 extend(u64 bits, Type type) {
  return with_integer_type(type, [&]<class T>(T) { return i64(T(bits)); });
}

class Registers {
public:
  u8 *at(int offset) { return bytes_ + offset; }
  const u8 *at(int offset) const { return bytes_ + offset; }

  // The lanes that the instruction's predicate chooses, counted from its first lane.
  LaneMask chosen_lanes(const Instruction &in) const {
    if (in.predicate.flag < 0) return low_bits(in.lanes);
    const LaneMask set = in.predicate.vote == Predicate::Vote::None
                             ? flags_from(in.predicate.flag + in.first_lane)
                             : votes(in);
    return (in.predicate.inverted ? ~set : set) & low_bits(in.lanes);
  }

  void set_flags(int first_bit, LaneMask lanes, LaneMask values) {
    u8 *const word = at(kFlagRegisters + first_bit / 8);
    const int shift = first_bit % 8;
    put<u64>(word, (get<u64>(word) & ~(u64(lanes) << shift)) | u64(values & lanes) << shift);
  }

  // The accumulator that an instruction uses without naming it: this lane's element, which lies
  // where the destination's does in its register.
  u64 &implicit_accumulator(const Operand &destination, int lane, int register_bytes) {
    const bool is_register = destination.kind == Operand::Kind::Register;
    const int first = is_register ? destination.offset % register_bytes : 0;
    return accumulators_[first / 2 + lane * std::max(size_of(destination.type) / 2, 1)];
  }

  bool flushes_subnormals(Type type) const {
    const int keeps = type == Type::DF ? 6 : type == Type::F ? 7 : 10;
    return !field(get<u32>(at(kControlRegister)), keeps, 1);
  }

  // Makes the host round as this thread does.
  void apply_rounding_mode() const {
    constexpr int kModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    std::fesetround(kModes[field(*at(kControlRegister), 4, 2)]);
  }

  // Without the operand's modifiers.
  template <int N> void read(const Operand &operand, Lanes &values) const {
    const Type type = operand.type;
    const auto each = [&](auto value_of) {
      for (int i = 0; i < N; ++i) values[i] = value_of(i);
    };
    switch (operand.kind) {
    case Operand::Kind::Register:
      return with_integer_type(type, [&]<class T>(T) { read_region<N, T>(operand, values); });
    case Operand::Kind::Immediate:
      return each([value = extend(operand.immediate, type)](int) { return value; });
    case Operand::Kind::PackedImmediate:
      return each([&](int i) {
        const i64 value = field(operand.immediate, i * operand.row_stride % 8 * 4, 4);
        return type == Type::W && value > 7 ? value - 16 : value;
      });
    case Operand::Kind::Accumulator:
      return each([&](int i) { return extend(accumulators_[accumulator_of(operand, i)], type); });
    case Operand::Kind::Indirect:
      return each([&](int i) { return extend(get<u64>(at(indirect_offset(operand, i))), type); });
    case Operand::Kind::Null: return each([](int) { return 0; });
    }
  }

  template <int N> void write(const Operand &operand, LaneMask lanes, const Lanes &values) {
    switch (operand.kind) {
    case Operand::Kind::Register:
      with_integer_type(operand.type,
                        [&]<class T>(T) { write_region<N, T>(operand, lanes, values); });
      if (operand.offset == kControlRegister) apply_rounding_mode();
      return;
    case Operand::Kind::Accumulator:
      return for_each_lane(lanes,
                           [&](int i) { accumulators_[accumulator_of(operand, i)] = values[i]; });
    case Operand::Kind::Indirect:
      return for_each_lane(lanes, [&](int i) {
        std::memcpy(at(indirect_offset(operand, i)), &values[i], size_of(operand.type));
      });
    default: return;
    }
  }

private:
  LaneMask flags_from(int bit) const { return get<u64>(at(kFlagRegisters + bit / 8)) >> bit % 8; }

  LaneMask votes(const Instruction &in) const {
    const Predicate &predicate = in.predicate;
    const int whole = in.lanes > 1 ? in.lanes : 32 - predicate.flag % 32;
    const int size = predicate.vote_lanes ? predicate.vote_lanes : whole;
    LaneMask passed = 0;
    for (int i = 0; i < in.lanes; ++i) {
      const u32 set = field(flags_from(predicate.flag), (in.first_lane + i) / size * size, size);
      const bool passes = predicate.vote == Predicate::Vote::All ? set == low_bits(size) : set != 0;
      passed |= LaneMask(passes) << i;
    }
    return passed;
  }

  static int accumulator_of(const Operand &operand, int lane) {
    return (operand.offset + operand.lane_offset(lane)) / 2;
  }

  int indirect_offset(const Operand &operand, int lane) const {
    const int row = operand.address_for_each_row ? lane / operand.width : 0;
    const int base = get<u16>(at(kAddressRegister + 2 * (operand.address + row)));
    const int within = operand.lane_offset(lane - row * operand.width);
    return (base + within + operand.offset) & (kGeneralBytes - 1);
  }

  template <int N, class T> void read_region(const Operand &operand, Lanes &values) const {
    const u8 *const first = at(operand.offset);
    const auto every = [&](int stride) {
      for (int i = 0; i < N; ++i) values[i] = get<T>(first + i * stride * sizeof(T));
    };
    if (N == 1) return every(0);
    if (operand.width > 1) {
      for (int i = 0; i < N; ++i) values[i] = get<T>(first + operand.lane_offset(i));
      return;
    }
    switch (operand.row_stride) { // the usual strides as constants, which vectorise
    case 0: return every(0);
    case 1: return every(1);
    case 2: return every(2);
    default: return every(operand.row_stride);
    }
  }

  template <int N, class T>
  void write_region(const Operand &operand, LaneMask lanes, const Lanes &values) {
    u8 *const first = at(operand.offset);
    const int stride = operand.row_stride;
    if (stride == 1 && lanes == low_bits(N)) {
      for (int i = 0; i < N; ++i) put<T>(first + i * sizeof(T), values[i]);
    } else {
      for_each_lane(lanes, [&](int i) { put<T>(first + i * stride * sizeof(T), values[i]); });
    }
  }

  alignas(64) u8 bytes_[kRegisterFileBytes + 1024]; // a wide region may start in the last register
  // An accumulator is wider than its type. Each has the place of a word in 16 registers.
  u64 accumulators_[16 * 32];
};

} // namespace xe
