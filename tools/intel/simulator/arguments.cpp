#include "arguments.hpp"

#include "settings.hpp"

namespace xe {
namespace {

constexpr size_t kPayloadBytes = 8192;  // more than any GPU takes
constexpr u64 kHardwareThreads = 16384; // more than any GPU has

// The payload is the block of arguments that all threads of a launch get.
class Payload {
public:
  std::vector<u8> bytes = std::vector<u8>(kPayloadBytes);
  size_t used = 0;
  size_t local_bytes = 0; // of the arguments that are local arrays

  Payload(Kernel &kernel, Extent groups, LaunchMemory &memory)
      : kernel_(kernel), groups_(groups), memory_(memory) {}

  void add(const Record &entry) {
    const std::string type = entry.text("arg_type");
    const std::vector<u8> &value = kernel_.arguments[entry.number("arg_index", -1)];
    const Extent size = kernel_.group_size;
    const Extent items{groups_[0] * size[0], groups_[1] * size[1], groups_[2] * size[2]};
    used = std::max<size_t>(used, entry.number("offset") + entry.number("size"));

    if (type == "arg_byvalue") return add_value(entry, value);
    if (entry.text("addrmode") == "slm") return add_local_array(entry, value.size());
    if (type == "arg_bypointer" || type == "buffer_address")
      return add_pointer(entry, value.size() == 8 ? get<u64>(value.data()) : 0);
    if (type == "const_base") return add_pointer(entry, kernel_.module->constants);
    if (type == "global_base") return add_pointer(entry, kernel_.module->globals);
    if (type == "private_base_stateless")
      return add_pointer(entry, kernel_.binary().private_memory);
    if (type == "local_size" || type == "enqueued_local_size") return write(entry, size);
    if (type == "group_count") return write(entry, groups_);
    if (type == "global_size") return write(entry, items);
    if (type == "work_dimensions")
      return write<u32>(entry, items[2] > 1 ? 3 : items[1] > 1 ? 2 : 1);
    if (type != "global_id_offset" && type != "buffer_offset") // those are zero
      fail("an argument of type ", type, " is not modelled");
  }

private:
  template <class T> void write(const Record &entry, T value) {
    std::memcpy(&bytes[entry.number("offset")], &value,
                std::min<size_t>(entry.number("size"), sizeof value));
  }

  // The compiler may split a struct into the parts that the kernel uses.
  void add_value(const Record &entry, const std::vector<u8> &value) {
    const size_t from = std::max<i64>(entry.number("source_offset"), 0),
                 size = entry.number("size");
    if (from + size > value.size())
      fail("argument ", entry.text("arg_index"), " has ", value.size(),
           " bytes, but the kernel takes ", from + size);
    std::memcpy(&bytes[entry.number("offset")], &value[from], size);
  }

  // The kernel itself adds the size of its own local memory, which comes first.
  void add_local_array(const Record &entry, size_t size) {
    local_bytes = (local_bytes + 15) / 16 * 16;
    write<u64>(entry, local_bytes);
    local_bytes += size;
  }

  void add_pointer(const Record &entry, u64 address) {
    memory_.global.add_argument(address);
    if (entry.text("addrmode") == "bindless") {
      const u32 handle = (memory_.bindless_surfaces.size() + 1) << 12;
      memory_.bindless_surfaces[handle] = address;
      write(entry, handle);
    } else {
      write(entry, address);
    }
    if (entry.number("bti_value", -1) >= 0)
      memory_.bound_surfaces[entry.number("bti_value")] = address;
  }

  Kernel &kernel_;
  Extent groups_;
  LaunchMemory &memory_;
};

void provide_thread_memory(KernelBinary &binary, LaunchMemory &memory) {
  for (const Record &buffer : binary.info["per_thread_memory_buffers"]) {
    const u64 size = buffer.number("size");
    if (buffer.text("type") == "scratch") {
      memory.scratch_bytes = std::max(memory.scratch_bytes, size);
    } else if (!binary.private_memory) { // its size is for each lane
      const u64 lanes = binary.environment().number("simd_size");
      binary.private_memory = memory.global.allocate_own(size * lanes * kHardwareThreads);
    }
  }
}

} // namespace

Arguments lay_out_arguments(Kernel &kernel, Extent groups, LaunchMemory &memory) {
  KernelBinary &binary = kernel.binary();
  memory.global.begin_launch(kernel.resident_kinds);
  provide_thread_memory(binary, memory);
  Payload payload(kernel, groups, memory);
  for (const Record &entry : binary.info["payload_arguments"]) payload.add(entry);
  for (const Record &entry : binary.info["binding_table_indices"]) {
    const std::vector<u8> &value = kernel.arguments[entry.number("arg_index")];
    if (value.size() == 8)
      memory.bound_surfaces[entry.number("bti_value")] = get<u64>(value.data());
  }
  // Xe-LP starts a thread with all of them in its registers. Later GPUs load most.
  const auto loaded =
      payload.bytes.begin() + (settings.is_xe_lp()
                                   ? payload.used
                                   : binary.environment().number("inline_data_payload_size"));
  memory.arguments.assign(loaded, payload.bytes.end());
  return {{payload.bytes.begin(), loaded},
          binary.environment().number("slm_size") + payload.local_bytes};
}

} // namespace xe
