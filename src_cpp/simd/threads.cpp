#include "simd/threads.hpp"

#include "core/float_mode.hpp"

#include <mutex>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>
#include <sched.h>
#include <system_error>
#include <unistd.h>
#include <vector>

namespace sel {
namespace {

bool is_main_thread_pinned() {
  cpu_set_t cores;
  return sched_getaffinity(getpid(), sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1;
}

// Whether so many threads, with the stacks of oneTBB's, can exist at once.
bool can_start(int count) {
  using tbb::global_control;
  std::vector<pthread_t> threads(count);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes,
                            global_control::active_value(global_control::thread_stack_size));
  const auto pass = [](void *gate) -> void * {
    const std::lock_guard passing(*static_cast<std::mutex *>(gate));
    return nullptr;
  };
  std::mutex gate;
  int started = 0;
  gate.lock();
  while (started < count && pthread_create(&threads[started], &attributes, pass, &gate) == 0)
    ++started;
  gate.unlock();
  for (int i = 0; i < started; ++i) pthread_join(threads[i], nullptr);
  pthread_attr_destroy(&attributes);
  return started == count;
}

// As std::thread does.
[[noreturn]] void throw_no_thread() {
  throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
}

} // namespace

bool prepare_workers() {
  static std::atomic<bool> prepared = false;
  if (prepared) return true;
  // oneTBB counts the main thread's cores once, at its first use, so that waits for several.
  if (is_main_thread_pinned()) return false;
  // Its workers start each other, and one that fails to would abort the process.
  if (!can_start(tbb::this_task_arena::max_concurrency() - 1)) throw_no_thread();
  return prepared = true;
}

void run_workers(int threads, const std::function<void(int)> &work) {
  if (!prepare_workers()) return work(0);
  try {
    tbb::parallel_for(0, threads, [&](int worker) {
      const DefaultFloatMode mode; // oneTBB sets the one that the caller had at its first use
      work(worker);
    });
  } catch (const std::runtime_error &) { // oneTBB's report of a failed pthread_create
    throw_no_thread();
  }
}

} // namespace sel
