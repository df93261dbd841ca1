#include "primitives/cpu/threads.hpp"

#include "core/float_mode.hpp"

#include <chrono>
#include <future>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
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

std::atomic<int> limit = std::numeric_limits<int>::max();
std::atomic<int> prepared = 0; // so many threads are known to be able to run at once

int allowed_threads() { return std::min<int>(limit, tbb::info::default_concurrency()); }

// Left to itself, oneTBB would start a thread for every core, however few the tasks. An arena is
// never destroyed, since it may be in use, or its threads may be lost in a fork.
tbb::task_arena &arena_of(int threads) {
  static std::mutex mutex;
  static auto &arenas = *new std::map<int, tbb::task_arena>;
  const std::lock_guard lock(mutex);
  return arenas.try_emplace(threads, threads).first->second;
}

// Starts a thread whose stack is as large as those of oneTBB's, and says whether that worked.
bool start(pthread_t &thread, void *(*function)(void *), void *argument) {
  using tbb::global_control;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes,
                            global_control::active_value(global_control::thread_stack_size));
  const bool has_started = pthread_create(&thread, &attributes, function, argument) == 0;
  pthread_attr_destroy(&attributes);
  return has_started;
}

// The address down to which the calling thread's stack may grow, or 0 if that is unknown.
std::uintptr_t end_of_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void *end;
  std::size_t size;
  pthread_attr_getstack(&attributes, &end, &size);
  pthread_attr_destroy(&attributes);
  return std::uintptr_t(end);
}

// Whether so many threads can exist at once.
bool can_start(int count) {
  std::vector<pthread_t> threads(count);
  const auto pass = [](void *gate) -> void * {
    const std::lock_guard passing(*static_cast<std::mutex *>(gate));
    return nullptr;
  };
  std::mutex gate;
  int started = 0;
  gate.lock();
  while (started < count && start(threads[started], pass, &gate)) ++started;
  gate.unlock();
  for (int i = 0; i < started; ++i) pthread_join(threads[i], nullptr);
  return started == count;
}

// As std::thread does.
[[noreturn]] void throw_no_thread() {
  throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
}

thread_local std::vector<TimedStep> *timed_steps = nullptr;

void time_batches(TimedStep &step, i64 batches, const std::function<void(int, i64)> &work) {
  using Clock = std::chrono::steady_clock;
  for (i64 batch = 0; batch < batches; ++batch) {
    const Clock::time_point start = Clock::now();
    work(0, batch);
    step.seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
}

} // namespace

void limit_threads(int count) { limit = count; }

bool has_workers() { return prepared != 0; }

bool has_deep_stack() {
  constexpr std::uintptr_t kNeeded = 512 << 10;
  thread_local const std::uintptr_t end = end_of_stack();
  return std::uintptr_t(__builtin_frame_address(0)) - end >= kNeeded;
}

void run_on_deep_stack(const std::function<void()> &work) {
  std::packaged_task<void()> task(work);
  const auto run = [](void *task) -> void * {
    (*static_cast<std::packaged_task<void()> *>(task))();
    return nullptr;
  };
  pthread_t thread;
  if (!start(thread, run, &task)) throw_no_thread();
  pthread_join(thread, nullptr);
  task.get_future().get(); // throws what the work threw
}

bool prepare_workers() {
  // oneTBB counts the main thread's cores once, at its first use, so that waits for several.
  if (!has_workers() && is_main_thread_pinned()) return false;
  const int threads = allowed_threads();
  if (prepared >= threads) return true;
  // Its workers start each other, and one that fails to would abort the process.
  if (!can_start(threads - 1)) throw_no_thread();
  prepared = threads;
  return true;
}

std::vector<TimedStep> time_steps(const std::function<void()> &work) {
  std::vector<TimedStep> steps;
  const auto stop = [](std::vector<TimedStep> *) { timed_steps = nullptr; };
  const std::unique_ptr<std::vector<TimedStep>, decltype(stop)> timing(timed_steps = &steps);
  work();
  return steps;
}

void run_batches(int threads, i64 batches, const std::function<void(int, i64)> &work) {
  if (timed_steps)
    return time_batches(timed_steps->emplace_back(TimedStep{threads, {}}), batches, work);
  std::atomic<i64> next = 0;
  const auto work_off = [&](int worker) {
    for (i64 batch; (batch = next.fetch_add(1, std::memory_order_relaxed)) < batches;)
      work(worker, batch);
  };
  if (limit == 1 || !prepare_workers()) return work_off(0);
  const int allowed = allowed_threads();
  const auto run = [&] {
    tbb::parallel_for(0, threads, [&](int worker) {
      const DefaultFloatMode mode; // oneTBB sets the one that the caller had at its first use
      work_off(worker);
    });
  };
  try {
    allowed < tbb::info::default_concurrency() ? arena_of(allowed).execute(run) : run();
  } catch (const std::runtime_error &) { // oneTBB's report of a failed pthread_create
    throw_no_thread();
  }
}

} // namespace sel
