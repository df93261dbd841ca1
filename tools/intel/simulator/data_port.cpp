// Messages to the two data ports of Xe-LP. A payload has an optional header of one register, then
// the addresses, then the data. These bits of the descriptor matter here:
//
//   0-7   the index of the surface         14-18  the type of message
//   8-13  depend on the type of message    19     whether there is a header
#include "message.hpp"

namespace xe {
namespace {

enum Port0Type {
  kBlockRead = 0x0,
  kUnalignedBlockRead = 0x1,
  kByteRead = 0x4,
  kFence = 0x7,
  kBlockWrite = 0x8,
  kByteWrite = 0xC,
  kScratch = 0x10, // and all above
};

// The wide ones have 64-bit addresses, and no surface.
enum Port1Type {
  kChannelRead = 0x1,
  kAtomic = 0x2,
  kChannelWrite = 0x9,
  kWideScatteredRead = 0x10,
  kWideChannelRead = 0x11,
  kWideAtomic = 0x12,
  kWideBlockRead = 0x14,
  kWideBlockWrite = 0x15,
  kWideChannelWrite = 0x19,
  kWideScatteredWrite = 0x1A,
};

constexpr u32 kBindless = 252; // as the index of a surface

// By the code in bits 8 to 11.
constexpr Atomic kAtomics[] = {Atomic::Unknown,     Atomic::And,         Atomic::Or,
                               Atomic::Xor,         Atomic::Store,       Atomic::Increment,
                               Atomic::Decrement,   Atomic::Add,         Atomic::Subtract,
                               Atomic::Unknown,     Atomic::SignedMax,   Atomic::SignedMin,
                               Atomic::UnsignedMax, Atomic::UnsignedMin, Atomic::CompareExchange,
                               Atomic::Unknown};

class DataPort {
public:
  DataPort(Message &message, Spaces &spaces)
      : message_(message), spaces_(spaces), type_(bits(14, 5)),
        is_wide_(message.in.send.unit == Send::Unit::DataPort1 && type_ >= kWideScatteredRead),
        slots_(std::max(message.in.lanes, 8)),
        addresses_(message.payload + bits(19, 1) * settings.register_bytes),
        data_(message.second_bytes ? message.payload + message.first_bytes
                                   : addresses_ + slots_ * (is_wide_ ? 8 : 4)) {}

  void run_on_port_0() {
    if (type_ >= kScratch) return scratch();
    const u32 offset = get<u32>(message_.payload + 8); // of a block, in the header
    switch (type_) {
    case kFence: return;
    case kBlockRead: return block(Access::Read, 16 * offset);
    case kBlockWrite: return block(Access::Write, 16 * offset);
    case kUnalignedBlockRead: return block(Access::Read, offset);
    case kByteRead: return bytes(Access::Read);
    case kByteWrite: return bytes(Access::Write);
    default: fail("this message is not modelled");
    }
  }

  void run_on_port_1() {
    switch (type_) {
    case kChannelRead:
    case kWideChannelRead: return vectors(Access::Read, 4, ~bits(8, 4) & 15);
    case kChannelWrite:
    case kWideChannelWrite: return vectors(Access::Write, 4, ~bits(8, 4) & 15);
    case kWideScatteredRead: return scattered(Access::Read);
    case kWideScatteredWrite: return scattered(Access::Write);
    case kWideBlockRead: return block(Access::Read, get<u64>(message_.payload));
    case kWideBlockWrite: return block(Access::Write, get<u64>(message_.payload));
    case kAtomic:
    case kWideAtomic: return atomics();
    default: fail("this message is not modelled");
    }
  }

private:
  u32 bits(int first, int count) const { return field(message_.descriptor, first, count); }

  Surface surface() const {
    if (is_wide_) return {Surface::Space::Global};
    return bits(0, 8) == kBindless ? spaces_.bindless_surface(message_.extended)
                                   : spaces_.bound_surface(bits(0, 8));
  }

  u64 address(int lane) const {
    return is_wide_ ? get<u64>(addresses_ + 8 * lane) : get<u32>(addresses_ + 4 * lane);
  }

  u8 *registers(Access access) const { return access == Access::Write ? data_ : message_.response; }
  u8 *after_header() const { return message_.payload + settings.register_bytes; }

  // A spill or a fill of whole registers. A spill leaves out the lanes that are off.
  void scratch() {
    const Surface surface{Surface::Space::Scratch};
    const int size = 32 << bits(12, 2), offset = 32 * bits(0, 12);
    if (!bits(17, 1))
      return spaces_.transfer(Access::Read, surface, offset, message_.response, size);
    for (int i = 0; i < size / 4; ++i) {
      if (message_.in.ignores_active || message_.lanes >> i % message_.in.lanes & 1)
        spaces_.transfer(Access::Write, surface, offset + 4 * i, after_header() + 4 * i, 4);
    }
  }

  // Sizes 0 and 1 are the lower and the upper 16 bytes of a register.
  void block(Access access, u64 at) {
    check_alignment(at, access == Access::Write ? 16 : 4);
    const int size = bits(8, 3);
    u8 *const first = access == Access::Write ? after_header() : message_.response;
    spaces_.transfer(access, surface(), at, first + (size == 1 ? 16 : 0),
                     size < 2 ? 16 : 8 << size);
  }

  // One, two or four bytes for each lane, at any address.
  void bytes(Access access) {
    const Surface target = surface();
    for_each_lane(message_.lanes, [&](int lane) {
      spaces_.transfer(access, target, address(lane), registers(access) + 4 * lane,
                       1 << bits(10, 2), 4);
    });
  }

  // Element k of a lane's vector is there if bit k of `channels` is set.
  void vectors(Access access, int element_bytes, u32 channels) {
    const Surface target = surface();
    const int length = std::popcount(channels);
    const int total = access == Access::Read ? message_.response_bytes : message_.second_bytes;
    const int pitch = total ? total / length : slots_ * element_bytes;
    for_each_lane(message_.lanes, [&](int lane) {
      check_alignment(address(lane), 4);
      u8 *slot = registers(access) + lane * element_bytes;
      for_each_lane(channels, [&](int k) {
        spaces_.transfer(access, target, address(lane) + k * element_bytes, slot, element_bytes);
        slot += pitch;
      });
    });
  }

  void scattered(Access access) {
    const int element_bytes = 4 * bits(8, 2);
    if (element_bytes == 0) return bytes(access);
    vectors(access, element_bytes, low_bits(1 << bits(10, 2)));
  }

  void atomics() {
    const Surface target = surface();
    const int size = is_wide_ && bits(12, 1) ? 8 : 4;
    for_each_lane(message_.lanes, [&](int lane) {
      spaces_.atomic(kAtomics[bits(8, 4)], target, address(lane), size, data_ + lane * size,
                     data_ + (slots_ + lane) * size,
                     message_.response_bytes ? message_.response + lane * size : nullptr);
    });
  }

  Message &message_;
  Spaces &spaces_;
  const u32 type_;
  const bool is_wide_;
  const int slots_; // the lanes for which the payload has room
  u8 *const addresses_;
  u8 *const data_;
};

} // namespace

void send_to_data_port(Message &message, Spaces &spaces) {
  DataPort port(message, spaces);
  if (message.in.send.unit == Send::Unit::DataPort0) return port.run_on_port_0();
  port.run_on_port_1();
}

} // namespace xe
