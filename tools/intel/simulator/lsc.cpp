// Messages to the load/store cache. The first source has the addresses, and the second the data.
// These bits of the descriptor matter here:
//
//   0-5    the operation           12-14  the length of a vector, or 12-15 a mask of its channels
//   7-8    the size of an address  15     a block: one address for the whole thread
//   9-11   the size of an element  29-30  the kind of surface
#include "message.hpp"

namespace xe {
namespace {

enum Operation { kLoad = 0, kLoadChannels = 2, kStore = 4, kStoreChannels = 6, kFence = 0x1F };

// The last two sizes are a byte and a word that each take four bytes of a register.
constexpr int kMemoryBytes[] = {1, 2, 4, 8, 1, 2}, kSlotBytes[] = {1, 2, 4, 8, 4, 4};
constexpr int kVectorLengths[] = {1, 2, 3, 4, 8, 16, 32, 64};

Surface surface_of(const Message &message, const Spaces &spaces) {
  if (message.in.send.unit == Send::Unit::Local) return {Surface::Space::Local};
  switch (field(message.descriptor, 29, 2)) {
  case 0: return {Surface::Space::Global};
  case 1: return spaces.bindless_surface(message.extended);
  case 2: return {Surface::Space::Scratch, message.extended >> 6};
  default: return spaces.bound_surface(message.extended >> 24);
  }
}

bool has_wide_addresses(const Message &message) { return field(message.descriptor, 7, 2) == 3; }

// Where the data start in the payload. A gathered source has both them and the addresses.
int data_offset(const Message &message) {
  if (message.in.send.gathered_at < 0) return message.first_bytes;
  return std::max(message.in.lanes * (has_wide_addresses(message) ? 8 : 4),
                  settings.register_bytes);
}

u64 address_of(const Message &message, int lane) {
  const i64 displacement = message.in.send.displacement;
  return has_wide_addresses(message) ? get<u64>(message.payload + 8 * lane) + displacement
                                     : u32(get<u32>(message.payload + 4 * lane) + displacement);
}

} // namespace

void send_to_lsc(Message &message, Spaces &spaces) {
  const u32 descriptor = message.descriptor, operation = field(descriptor, 0, 6);
  const bool is_prefetch = operation < kStore && message.response_bytes == 0;
  if (operation == kFence || is_prefetch) return;

  const Surface surface = surface_of(message, spaces);
  const u32 size = field(descriptor, 9, 3);
  if (size >= std::size(kMemoryBytes)) fail("this size of element is not modelled");
  const int bytes = kMemoryBytes[size], slot = kSlotBytes[size];
  u8 *const data = message.payload + data_offset(message);
  const int data_bytes = message.first_bytes + message.second_bytes - data_offset(message);

  if (operation >= u32(Atomic::Increment)) {
    return for_each_lane(message.lanes, [&](int lane) {
      const u8 *const first = data + lane * slot;
      spaces.atomic(Atomic(operation), surface, address_of(message, lane), bytes, first,
                    first + data_bytes / 2,
                    message.response_bytes ? message.response + lane * slot : nullptr);
    });
  }

  const bool has_channels = operation == kLoadChannels || operation == kStoreChannels;
  const u32 channels = field(descriptor, 12, 4);
  const int length = has_channels ? std::popcount(channels) : kVectorLengths[channels & 7];
  if (has_channels ? channels != low_bits(length) : operation != kLoad && operation != kStore)
    fail("this message is not modelled");
  const Access access = operation >= kStore ? Access::Write : Access::Read;
  u8 *const registers = access == Access::Write ? data : message.response;

  if (!has_channels && field(descriptor, 15, 1)) {
    check_alignment(address_of(message, 0), bytes);
    return spaces.transfer(access, surface, address_of(message, 0), registers, bytes * length);
  }
  // Element k of every lane's vector comes before element k + 1 of any.
  const int pitch = (access == Access::Write ? data_bytes : message.response_bytes) / length;
  for_each_lane(message.lanes, [&](int lane) {
    const u64 address = address_of(message, lane);
    if (length > 1) check_alignment(address, bytes);
    for (int k = 0; k < length; ++k)
      spaces.transfer(access, surface, address + k * bytes, registers + k * pitch + lane * slot,
                      bytes, slot);
  });
}

} // namespace xe
