// Groups run one at a time, in a shuffled order. Within a group, threads take turns of random
// lengths, so a missing barrier gives wrong answers. Registers and local memory start as junk.
#include "launch.hpp"

#include "arguments.hpp"
#include "settings.hpp"
#include "thread.hpp"

#include <numeric>
#include <random>

namespace xe {
namespace {

constexpr u64 kEndless = 4'000'000'000; // instructions of one group

std::mt19937 &random_numbers() {
  static std::mt19937 numbers(settings.seed);
  return numbers;
}

// Enough for the largest local memory.
const u8 *junk() {
  constexpr size_t kStarts = 4096;
  static const auto &bytes = *[] {
    auto *made = new std::array<u8, (1 << 18) + kStarts>;
    std::ranges::generate(*made, random_numbers());
    return made;
  }();
  return &bytes[random_numbers()() % kStarts];
}

// Gives the caller its rounding mode back.
class HostRounding {
public:
  ~HostRounding() { std::fesetround(mode_); }

private:
  const int mode_ = std::fegetround();
};

class Launch {
public:
  Launch(Kernel &kernel, Extent groups, Memory &memory)
      : groups_(groups), size_(kernel.group_size), code_(kernel.module->code_of(kernel.name)),
        memory_{memory}, arguments_(lay_out_arguments(kernel, groups, memory_)) {
    const Record &environment = kernel.binary().environment();
    const std::vector<Record> &local_ids = kernel.binary().info["per_thread_payload_arguments"];
    lanes_ = environment.number("simd_size");
    general_bytes_ = environment.number("grf_count") * settings.register_bytes;
    local_id_bytes_ = local_ids.empty() ? 0 : local_ids[0].number("size");
    // The instructions before this one load the local ids, which `start` puts in place itself.
    entry_ = code_.index_at.at(environment.number("offset_to_skip_per_thread_data_load"));
    threads_.reserve((items() + lanes_ - 1) / lanes_);
    for (int first = 0; first < items(); first += lanes_) threads_.emplace_back(code_, memory_);
  }

  LaunchCounts run() {
    const HostRounding rounding;
    std::vector<u32> order(u64(groups_[0]) * groups_[1] * groups_[2]);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_numbers());
    u64 instructions = 0;
    for (const u32 group : order) instructions += run_group(group);
    return {instructions, memory_.stray_local_reads};
  }

private:
  int items() const { return size_[0] * size_[1] * size_[2]; }

  u64 run_group(u32 group) {
    const u8 *const old_contents = junk();
    memory_.local.assign(old_contents, old_contents + arguments_.local_bytes);
    for (size_t number = 0; number < threads_.size(); ++number) start(number, group);
    u64 instructions = 0;
    do {
      run_to_barrier(instructions);
    } while (pass_barrier());
    return instructions;
  }

  // Until every thread waits or has ended.
  void run_to_barrier(u64 &instructions) {
    for (Thread &thread : threads_) ready_.push_back(&thread);
    while (!ready_.empty()) {
      Thread *&thread = ready_[random_numbers()() % ready_.size()];
      instructions += thread->run(1 << random_numbers()() % 14);
      if (instructions > kEndless) fail("a group does not end");
      if (thread->state == Thread::State::Ready) continue;
      thread = ready_.back();
      ready_.pop_back();
    }
  }

  // Returns false if all threads have ended.
  bool pass_barrier() {
    const size_t ended = std::ranges::count(threads_, Thread::State::Ended, &Thread::state);
    if (ended == threads_.size()) return false;
    if (ended > 0) fail("some threads have ended while others wait at a barrier");
    for (Thread &thread : threads_) thread.state = Thread::State::Ready;
    return true;
  }

  // A thread finds a header in its first register, then its lanes' local ids, then the arguments.
  void start(int number, u32 group) {
    Thread &thread = threads_[number];
    Registers &registers = thread.registers;
    const LaneMask lanes = low_bits(std::min(lanes_, items() - number * lanes_));
    const int size = settings.register_bytes;
    std::memcpy(registers.at(0), junk(), general_bytes_);
    write_header(registers.at(0), number, group);
    write_local_ids(registers.at(size), number);
    std::ranges::copy(arguments_.in_registers,
                      registers.at(size + (local_id_bytes_ + size - 1) / size * size));
    reset_special_registers(registers, number, lanes);
    thread.start(entry_, lanes);
  }

  void write_header(u8 *header, int number, u32 group) const {
    std::memset(header, 0, settings.register_bytes);
    put<u32>(header + 4, group % groups_[0]);
    put<u32>(header + 24, group / groups_[0] % groups_[1]);
    put<u32>(header + 28, group / groups_[0] / groups_[1]);
    header[8] = number;
    header[11] = threads_.size();
  }

  // A word for each lane, in whole registers for each axis.
  void write_local_ids(u8 *ids, int number) const {
    const int pitch = std::max(settings.register_bytes, 2 * lanes_);
    for (int axis = 0, inner = 1; axis * pitch < local_id_bytes_; inner *= size_[axis++]) {
      for (int lane = 0; lane < lanes_; ++lane)
        put<u16>(ids + axis * pitch + 2 * lane, (number * lanes_ + lane) / inner % size_[axis]);
    }
  }

  static void reset_special_registers(Registers &registers, u32 number, LaneMask lanes) {
    std::memcpy(registers.at(kFlagRegisters), junk(), kAddressRegister - kFlagRegisters);
    std::memset(registers.at(kAddressRegister), 0, kRegisterFileBytes - kAddressRegister);
    // A kernel finds its private memory from its place on the chip. These bits of the place are
    // valid on every GPU, so each thread of a group gets memory of its own.
    const u32 place = field(number, 0, 2) | field(number, 2, 2) << 4 | field(number, 4, 1) << 8 |
                      number >> 5 << 11;
    put<u32>(registers.at(kStateRegister), place);
    put<u32>(registers.at(kStateRegister + 8), lanes);
    put<u32>(registers.at(kStateRegister + 12), lanes);
  }

  const Extent groups_, size_;
  Code &code_;
  LaunchMemory memory_;
  const Arguments arguments_;
  int lanes_, general_bytes_, local_id_bytes_, entry_;
  std::vector<Thread> threads_;
  std::vector<Thread *> ready_;
};

} // namespace

LaunchCounts launch(Kernel &kernel, Extent groups, Memory &memory) {
  return Launch(kernel, groups, memory).run();
}

} // namespace xe
