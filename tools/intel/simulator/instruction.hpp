// A machine instruction, as the parser leaves it for the interpreter. The names of types and
// opcodes are Intel's mnemonics.
#pragma once

#include "common.hpp"

#include <map>
#include <vector>

namespace xe {

// Unsigned and signed bytes, words, double words and quad words; then half, single and double
// floats.
enum class Type : u8 { UB, B, UW, W, UD, D, UQ, Q, HF, F, DF };

constexpr int kTypeBytes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
constexpr int size_of(Type type) { return kTypeBytes[int(type)]; }
constexpr bool is_float(Type type) { return type >= Type::HF; }
constexpr bool is_signed_integer(Type type) { return !is_float(type) && int(type) % 2; }

// clang-format off
enum class Opcode : u8 {
  // These compute.
  Mov, Movi, Sel, Csel, Cmp, Add, Add3, Addc, Subb, Mul, Mac, Mach, Macl, Mad, Madm, Avg,
  And, Or, Xor, Not, Bfn,
  Shl, Shr, Asr, Rol, Ror, Lzd, Cbit, Fbl, Fbh, Bfrev, Bfe, Bfi1, Bfi2,
  Rndd, Rndu, Rnde, Rndz, Frc, Inv, Sqt, Rsqt, Exp, Log, Fdiv, Invm, Rsqtm, Iqot, Irem,
  // These neither compute nor branch.
  Send, Nop, Barrier, Illegal,
  // These branch.
  Jmpi, Goto, Join, If, Else, Endif, While, Break, Cont, Call, Ret,
};
// clang-format on

constexpr bool computes(Opcode opcode) { return opcode < Opcode::Send; }
constexpr bool is_bitwise(Opcode opcode) { return opcode >= Opcode::And && opcode <= Opcode::Bfn; }
constexpr bool branches(Opcode opcode) { return opcode >= Opcode::Jmpi; }

enum class Condition : u8 { None, Eq, Ne, Gt, Ge, Lt, Le, Unordered, EarlyOut };

// All of a thread's registers lie in one array of bytes, the special ones after the general ones.
constexpr int kGeneralBytes = 256 * 64;
constexpr int kFlagRegisters = kGeneralBytes;              // f0 to f3
constexpr int kAddressRegister = kFlagRegisters + 64;      // a0
constexpr int kControlRegister = kAddressRegister + 64;    // cr0, with the float modes
constexpr int kStateRegister = kControlRegister + 64;      // sr0, with the thread's place
constexpr int kActiveLanesRegister = kStateRegister + 64;  // ce
constexpr int kScalarRegister = kActiveLanesRegister + 64; // s0, of Xe3
constexpr int kRegisterFileBytes = kScalarRegister + 64;

struct Operand {
  enum class Kind : u8 {
    Null,
    Register,
    Accumulator,
    Immediate,
    PackedImmediate, // eight values of four bits
    Indirect,        // a general register, whose offset is in the address register
  };

  Kind kind = Kind::Null;
  Type type = Type::UD;
  bool negated = false, absolute = false;
  // The region: lanes form rows of `width`. The strides, between rows and within one, count
  // elements. Evenly spaced lanes always have a width of 1.
  u8 row_stride = 0, width = 1, stride = 0;
  bool address_for_each_row = false; // of an indirect operand
  int offset = 0;                    // in bytes
  int address = 0;                   // of an indirect operand: its word in the address register
  u64 immediate = 0;

  int lane_offset(int lane) const {
    return (lane / width * row_stride + lane % width * stride) * size_of(type);
  }
};

// The flags that choose an instruction's lanes.
struct Predicate {
  int flag = -1; // the first bit, or -1 for no predicate
  bool inverted = false;
  // With a vote, each group of `vote_lanes` lanes gets whether any or all of its flags are set.
  enum class Vote : u8 { None, Any, All } vote = Vote::None;
  int vote_lanes = 0; // 0 for all of the instruction's
};

// The fixed part of a `send`, which is how a thread reaches memory and barriers.
struct Send {
  enum class Unit : u8 { Global, Local, DataPort0, DataPort1, Gateway } unit = Unit::Global;
  // Each descriptor is a constant, or else the double word of the address register with this index.
  u32 descriptor = 0, extended = 0;
  int descriptor_at = -1, extended_at = -1;
  // Xe3 can gather its one source from any registers. Their numbers are the bytes of the scalar
  // register, from this one on.
  int gathered_at = -1;
  int second_length = 0; // the registers of the second source
  i64 displacement = 0;  // added to each address
  bool ends_thread = false;
};

struct Instruction {
  Opcode opcode = Opcode::Nop;
  Condition condition = Condition::None;
  bool ignores_active = false; // it also runs in the lanes that a branch has turned off
  bool saturates = false;
  bool writes_accumulator = false;
  bool is_target = false; // lanes that a branch has turned off may resume here
  u8 truth_table = 0;     // of `bfn`
  int lanes = 1, first_lane = 0;
  int flag = 0; // the first bit that `condition` sets
  Predicate predicate;
  int source_count = 0;
  Operand destination, sources[3];
  // Of a branch, as indices of instructions: where the thread goes on if no lane is left, and where
  // the lanes that take the branch resume. Intel calls them JIP and UIP.
  int jump = -1, resume = -1;
  Send send;

  // Its lanes that run, counted from its first, if `active` has those of the thread.
  LaneMask running_lanes(LaneMask active) const {
    return ignores_active ? low_bits(lanes) : field(active, first_lane, lanes);
  }
};

// A kernel's machine code.
struct Code {
  std::vector<Instruction> instructions;
  std::vector<std::string> lines; // the disassembly of each
  std::vector<u64> executions;    // how often a thread has run each
  std::map<int, int> index_at;    // by the offset in bytes
};

// From what iga64 prints. An instruction that is not modelled fails only if it runs.
Code parse_disassembly(const std::string &disassembly);

} // namespace xe
