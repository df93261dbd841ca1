// The steps that all computing instructions share: read the sources, compute, and write back.
#include "arithmetic.hpp"

#include "integers.hpp"

namespace xe {
namespace {

template <int N> void apply_modifiers(const Instruction &in, const Operand &source, Lanes &values) {
  if (is_float(source.type)) {
    const u64 sign = u64(1) << (8 * size_of(source.type) - 1);
    const u64 cleared = source.absolute ? sign : 0, flipped = source.negated ? sign : 0;
    for (int i = 0; i < N; ++i) values[i] = (values[i] & ~cleared) ^ flipped;
  } else if (is_bitwise(in.opcode)) {
    for (int i = 0; i < N; ++i) values[i] = ~values[i];
  } else {
    if (source.absolute && source.type != Type::UQ) {
      for (int i = 0; i < N; ++i) values[i] = std::abs(values[i]);
    }
    if (source.negated) {
      for (int i = 0; i < N; ++i) values[i] = -values[i];
    }
  }
}

// A move or a choice between operands of one type copies their bits, even those of floats.
bool uses_floats(const Instruction &in) {
  const Type source = in.sources[0].type, result = in.destination.type;
  if (!is_float(source) && (!is_float(result) || in.opcode == Opcode::Cmp)) return false;
  const bool moves =
      in.opcode == Opcode::Mov || (in.opcode == Opcode::Sel && in.sources[1].type == result);
  return !moves || source != result || in.saturates || in.condition != Condition::None;
}

template <int N>
[[gnu::flatten]] void compute_lanes(const Instruction &in, Registers &registers, LaneMask chosen,
                                    LaneMask enabled) {
  using enum Opcode;
  Computation now(in, registers, chosen, enabled);
  const auto read = [&](const Operand &source, Lanes &values) {
    registers.read<N>(source, values);
    if (source.negated || source.absolute) apply_modifiers<N>(in, source, values);
  };
  read(in.sources[0], now.a);
  if (in.source_count > 1) read(in.sources[1], now.b);
  if (in.source_count > 2) read(in.sources[2], now.c);

  if (uses_floats(in)) {
    compute_floats(now);
  } else {
    Integers<N>(now).compute();
  }

  // Those three have put a carry, a borrow or a whole product there.
  if (in.writes_accumulator && in.opcode != Addc && in.opcode != Subb && in.opcode != Mach)
    for_each_lane(enabled, [&](int i) { now.accumulator(i) = now.result[i]; });
  registers.write<N>(in.destination, enabled, now.result);
  if (in.condition != Condition::None && in.opcode != Sel && in.opcode != Csel)
    registers.set_flags(in.flag + in.first_lane, enabled, now.met);
}

} // namespace

void compute(const Instruction &in, Registers &registers, LaneMask active) {
  const LaneMask chosen = registers.chosen_lanes(in);
  // The predicate of `sel` chooses between its sources, and turns no lane off.
  const LaneMask enabled = in.running_lanes(active) & (in.opcode == Opcode::Sel ? ~0u : chosen);
  if (!enabled) return;
  put<u32>(registers.at(kActiveLanesRegister), active);
  constexpr std::array kByLanes{compute_lanes<1>, compute_lanes<2>,  compute_lanes<4>,
                                compute_lanes<8>, compute_lanes<16>, compute_lanes<32>};
  kByLanes[std::countr_zero(u32(in.lanes))](in, registers, chosen, enabled);
}

} // namespace xe
