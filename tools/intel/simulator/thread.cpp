#include "thread.hpp"

#include "arithmetic.hpp"
#include "message.hpp"

namespace xe {

void Thread::start(int instruction, LaneMask lanes) {
  state = State::Ready;
  next_ = instruction;
  active_ = lanes;
  parked_ = 0;
}

int Thread::run(int limit) {
  int count = 0, current = next_;
  registers.apply_rounding_mode();
  try {
    for (; state == State::Ready && count < limit; ++count) {
      current = next_++;
      const Instruction &in = code_.instructions[current];
      if (in.is_target && parked_) wake_at(current);
      ++code_.executions[current];
      execute(in);
    }
  } catch (const std::exception &error) {
    fail(error.what(), "\n  at ", code_.lines[current]);
  }
  return count;
}

void Thread::execute(const Instruction &in) {
  if (computes(in.opcode)) return compute(in, registers, active_);
  if (branches(in.opcode)) return branch(in);
  if (in.opcode == Opcode::Send) return send(in);
  if (in.opcode == Opcode::Illegal) fail("an illegal instruction");
  if (in.opcode == Opcode::Barrier) state = State::AtBarrier;
}

void Thread::send(const Instruction &in) {
  if (in.send.ends_thread) {
    state = State::Ended;
    return;
  }
  // The gateway hears of a thread's arrival at a barrier. It waits at the `sync.bar` that follows.
  if (in.send.unit == Send::Unit::Gateway) return;
  const LaneMask lanes = in.running_lanes(active_) & registers.chosen_lanes(in);
  if (!lanes) return;
  Message message(in, registers, lanes);
  if (in.send.unit == Send::Unit::Global || in.send.unit == Send::Unit::Local)
    return send_to_lsc(message, spaces_);
  send_to_data_port(message, spaces_);
}

void Thread::branch(const Instruction &in) {
  const LaneMask chosen = registers.chosen_lanes(in);
  // A branch of one lane decides for all.
  const LaneMask taken = active_ & (in.lanes == 1 ? -chosen : chosen << in.first_lane);
  const auto loop_back = [&](int target) {
    if (!taken) return;
    park(active_ & ~taken, next_);
    next_ = target;
  };
  switch (in.opcode) {
  case Opcode::Jmpi:
    if (chosen & 1) next_ = in.jump;
    return;
  case Opcode::Call: return call(in, taken);
  case Opcode::Ret: return return_from_call(in, taken);
  case Opcode::While: return loop_back(in.jump);
  case Opcode::Goto:
    if (in.resume < next_) return loop_back(in.resume);
    park(taken, in.resume);
    break;
  case Opcode::If: park(active_ & ~taken, in.jump); break;
  case Opcode::Else:
    park(active_, in.resume);
    wake_at(next_);
    break;
  case Opcode::Break: park(taken, in.resume + 1); break; // after the loop's `while`
  case Opcode::Cont: park(taken, in.resume); break;
  default: break; // `join` and `endif` only wake lanes, which has happened by now
  }
  if (!active_) next_ = in.jump;
}

// The destination keeps the instruction to return to, and the lanes that are in the call.
void Thread::call(const Instruction &in, LaneMask taken) {
  if (!taken && !(in.ignores_active && registers.chosen_lanes(in))) return;
  park(active_ & ~taken, next_);
  put<u32>(registers.at(in.destination.offset), next_);
  put<u32>(registers.at(in.destination.offset + 4), taken);
  next_ = in.jump;
}

void Thread::return_from_call(const Instruction &in, LaneMask taken) {
  u8 *const record = registers.at(in.destination.offset);
  const int caller = get<u32>(record);
  const LaneMask still_inside = get<u32>(record + 4) & ~taken;
  park(taken, caller);
  put<u32>(record + 4, still_inside);
  if (!still_inside) next_ = caller;
}

void Thread::park(LaneMask lanes, int instruction) {
  active_ &= ~lanes;
  parked_ |= lanes;
  for_each_lane(lanes, [&](int lane) { resumes_at_[lane] = instruction; });
}

void Thread::wake_at(int instruction) {
  LaneMask due = 0;
  for (int lane = 0; lane < kMaxLanes; ++lane)
    due |= LaneMask(resumes_at_[lane] == instruction) << lane;
  active_ |= due & parked_;
  parked_ &= ~due;
}

} // namespace xe
