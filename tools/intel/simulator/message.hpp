// What a `send` instruction hands to a memory unit.
#pragma once

#include "registers.hpp"
#include "settings.hpp"
#include "spaces.hpp"

namespace xe {

struct Message {
  const Instruction &in;
  const LaneMask lanes;
  const u32 descriptor, extended; // their bits say what the message does
  const int first_bytes, second_bytes, response_bytes;
  u8 *const response;
  // Both sources, one after the other. It is a copy, since the response may overwrite them.
  u8 payload[48 * 64];

  Message(const Instruction &in, Registers &registers, LaneMask lanes)
      : in(in), lanes(lanes),
        descriptor(resolve(registers, in.send.descriptor, in.send.descriptor_at)),
        extended(resolve(registers, in.send.extended, in.send.extended_at)),
        first_bytes(field(descriptor, 25, 4) * settings.register_bytes),
        second_bytes(second_length() * settings.register_bytes),
        response_bytes(field(descriptor, 20, 5) * settings.register_bytes),
        response(in.destination.kind == Operand::Kind::Null ? discarded_
                                                            : registers.at(in.destination.offset)) {
    if (in.send.gathered_at >= 0) {
      gather(registers);
    } else {
      std::memcpy(payload, registers.at(in.sources[0].offset), first_bytes);
      std::memcpy(payload + first_bytes, registers.at(in.sources[1].offset), second_bytes);
    }
  }

private:
  void gather(const Registers &registers) {
    const int bytes = settings.register_bytes;
    const u8 *numbers = registers.at(kScalarRegister + in.send.gathered_at);
    for (int at = 0; at < first_bytes; at += bytes)
      std::memcpy(payload + at, registers.at(*numbers++ * bytes), bytes);
  }

  static u32 resolve(const Registers &registers, u32 constant, int index) {
    return index < 0 ? constant : get<u32>(registers.at(kAddressRegister + 4 * index));
  }

  int second_length() const {
    if (in.sources[1].kind == Operand::Kind::Null) return 0;
    return in.send.second_length ? in.send.second_length : field(extended, 6, 5);
  }

  u8 discarded_[32 * 64];
};

inline void check_alignment(u64 address, int bytes) {
  if (address & (bytes - 1)) fail("the address ", hex(address), " is not aligned to ", bytes);
}

// To the load/store cache, LSC, of every GPU after Xe-LP.
void send_to_lsc(Message &message, Spaces &spaces);
// To either data port of Xe-LP.
void send_to_data_port(Message &message, Spaces &spaces);

} // namespace xe
