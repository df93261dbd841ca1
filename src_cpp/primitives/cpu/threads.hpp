// Work on oneTBB's threads, which the OpenCL CPU runtime uses too. Each call returns when done.
#pragma once

#include "core/sizes.hpp"

#include <atomic>
#include <functional>
#include <vector>

namespace sel {

constexpr int kBatchesPerThread = 32; // work is handed out this finely, to even out the threads

// From now on, at most so many threads share the work, the caller among them.
void limit_threads(int count);

// Whether oneTBB may be used yet. Throws std::system_error if its threads could not start.
bool prepare_workers();

// Whether oneTBB's threads may have started. They do not survive a fork.
bool has_workers();

// The host's strategies keep tables of up to about 300 KB on the stack. This says whether the
// calling thread has room for them.
bool has_deep_stack();

// Calls work() on a new thread with a large stack, and waits for it.
void run_on_deep_stack(const std::function<void()> &work);

// Calls work(worker, batch) for each batch, with workers below `threads`.
void run_batches(int threads, i64 batches, const std::function<void(int, i64)> &work);

// One call of that, for a model of more cores than the machine has.
struct TimedStep {
  int threads;
  std::vector<double> seconds; // of each batch
};

// Calls work(), whose steps then run on this thread alone, and returns their times.
std::vector<TimedStep> time_steps(const std::function<void()> &work);

// Calls work(worker, task) for each task. No two calls with the same worker overlap.
template <class Work> void share(int threads, i64 tasks, const Work &work) {
  if (threads == 1 || tasks == 1) {
    for (i64 task = 0; task < tasks; ++task) work(0, task);
    return;
  }
  const i64 batch = ceil_div(tasks, kBatchesPerThread * threads);
  run_batches(threads, ceil_div(tasks, batch), [&](int worker, i64 number) {
    const i64 first = number * batch;
    for (i64 task = first; task < least(first + batch, tasks); ++task) work(worker, task);
  });
}

// Into how many pieces to cut a row, if each piece has tables of its own to add up.
inline int pieces_for(int threads) { return threads == 1 ? 1 : kPiecesPerThread * threads; }

// The same, where each piece also leaves a result in a table of kMostPieces.
constexpr int kMostPieces = 256;
inline int pieces_of_pass(int threads) { return least(pieces_for(threads), kMostPieces); }

// Calls work(piece, begin, end) for up to `pieces` stretches that make up the row.
template <class Work> void share_row(int threads, i64 pieces, i64 length, const Work &work) {
  const i64 step = round_up(ceil_div(length, pieces), kHostBlock);
  share(threads, ceil_div(length, step),
        [&](int, i64 piece) { work(piece, piece * step, least((piece + 1) * step, length)); });
}

// As a back end, threads run item kernels only.
struct ItemThreads {
  static constexpr bool kOnHost = true;

  int threads;

  template <class Kernel> void items(const Kernel &kernel, i64 count) const {
    const i64 step = ceil_div(count, kBatchesPerThread * threads);
    share(threads, ceil_div(count, step), [&](int, i64 task) {
      const Kernel own = kernel; // the results cannot alias a copy, so its fields stay in registers
      for (i64 item = task * step; item < least((task + 1) * step, count); ++item) own(item);
    });
  }
};

} // namespace sel
