// A hardware thread: one sub-group, whose lanes share a program counter.
#pragma once

#include "registers.hpp"
#include "spaces.hpp"

namespace xe {

class Thread {
public:
  enum class State { Ready, AtBarrier, Ended };

  Registers registers;
  State state = State::Ended;

  Thread(Code &code, LaunchMemory &memory) : code_(code), spaces_(memory) {}

  void start(int instruction, LaneMask lanes);
  // Stops early at a barrier or at the thread's end. Returns the number of instructions that ran.
  int run(int limit);

private:
  void execute(const Instruction &in);
  void send(const Instruction &in);
  void branch(const Instruction &in);
  void call(const Instruction &in, LaneMask taken);
  void return_from_call(const Instruction &in, LaneMask taken);

  // Where lanes part, the thread goes on with some of them. The others are parked until it reaches
  // the instruction at which they resume.
  void park(LaneMask lanes, int instruction);
  void wake_at(int instruction);

  Code &code_;
  Spaces spaces_;
  int next_ = 0; // the instruction
  LaneMask active_ = 0, parked_ = 0;
  int resumes_at_[kMaxLanes];
};

} // namespace xe
