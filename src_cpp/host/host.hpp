// The strategies for CPU queues that are not kernels: SIMD code on oneTBB's threads, which the
// OpenCL CPU runtime uses too. They run where they are called, and return when done.
#pragma once

#include "algorithms/dispatch.hpp"

#include <atomic>
#include <oneapi/tbb/parallel_for.h>

namespace sel {

// Calls work(worker, task) for each task. No two calls with the same worker overlap.
template <class Work> void share(int threads, i64 tasks, const Work &work) {
  if (threads == 1 || tasks == 1) {
    for (i64 task = 0; task < tasks; ++task) work(0, task);
    return;
  }
  const i64 batch = ceil_div(tasks, 32 * threads);
  std::atomic<i64> next = 0;
  tbb::parallel_for(0, threads, [&](int worker) {
    for (i64 first; (first = next.fetch_add(batch, std::memory_order_relaxed)) < tasks;) {
      for (i64 task = first; task < least(first + batch, tasks); ++task) work(worker, task);
    }
  });
}

// As a back end, the host runs item kernels only.
struct Host {
  int threads;

  template <class Kernel> void items(const Kernel &kernel, i64 count) const {
    const i64 step = ceil_div(count, 32 * threads);
    share(threads, ceil_div(count, step), [&](int, i64 task) {
      const Kernel own = kernel; // the results cannot alias a copy, so its fields stay in registers
      for (i64 item = task * step; item < least((task + 1) * step, count); ++item) own(item);
    });
  }
};

} // namespace sel
