// Runs host code in a CPU queue's order, without being one of the runtime's host tasks.
//
// A wait for an out-of-order queue takes the queue's list of pending host tasks away with it. A
// second thread that waits meanwhile, as dpctl does before every read, sees only what OpenCL knows
// of, and would read an unfinished result. So the work runs on a thread of our own, and OpenCL
// knows it as a user event.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <dlfcn.h>
#include <functional>
#include <future>
#include <iostream>
#include <list>
#include <mutex>
#include <sycl/backend/opencl.hpp>
#include <sycl/sycl.hpp>
#include <thread>

// From the loader that the runtime is using. To link it would make a Level Zero GPU need one too.
#define SEL_OPENCL(name)                                                                           \
  reinterpret_cast<decltype(&name)>(dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD), #name))

namespace sel {

inline bool is_complete(const sycl::event &event) {
  return event.get_info<sycl::info::event::command_execution_status>() ==
         sycl::info::event_command_status::complete;
}

class Worker {
public:
  // Never destroyed, since its thread outlives main.
  static Worker &instance() {
    static Worker &worker = *new Worker;
    return worker;
  }

  // Two ways to learn of the work's end. A thread that waits for the event spins, and so takes part
  // of a core from the work; one that waits for the future sleeps.
  struct End {
    sycl::event event;
    std::shared_future<void> future;
  };

  // For an OpenCL queue.
  End submit(sycl::queue &queue, std::vector<sycl::event> depends, std::function<void()> work) {
    const cl_context context = sycl::get_native<sycl::backend::opencl>(queue.get_context());
    const cl_event flag = create_event_(context, nullptr);
    release_context_(context);
    if (!flag) throw std::bad_alloc();
    const auto flagged =
        sycl::make_event<sycl::backend::opencl>(std::vector{flag}, queue.get_context());
    HostWork job{depends, std::move(work), flag, {}};
    const auto future = job.ended.get_future().share();
    add(std::move(job));

    // This command reaches OpenCL at once, even if the next is held back behind a host task.
    queue.submit([&](sycl::handler &handler) { handler.depends_on(flagged); });
    // Without `depends`, a later host task could take the runtime's one thread for them, and wait
    // there for this work, ahead of an earlier host task that this work is waiting for.
    depends.push_back(flagged);
    return {queue.submit([&](sycl::handler &handler) { handler.depends_on(depends); }), future};
  }

private:
  static constexpr std::chrono::microseconds kPoll{100};

  struct HostWork {
    std::vector<sycl::event> depends;
    std::function<void()> work;
    cl_event flag;
    std::promise<void> ended;
  };

  Worker() {
    std::thread([this] {
      for (;;) run(next());
    }).detach();
  }

  void add(HostWork job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    added_.notify_one();
  }

  // It polls, since to block on one job's dependencies would hold up the others, and can deadlock.
  HostWork next() {
    const auto is_ready = [](const HostWork &job) {
      return std::ranges::all_of(job.depends, is_complete);
    };
    std::unique_lock lock(mutex_);
    for (;;) {
      added_.wait(lock, [this] { return !jobs_.empty(); });
      if (const auto ready = std::ranges::find_if(jobs_, is_ready); ready != jobs_.end()) {
        HostWork job = std::move(*ready);
        jobs_.erase(ready);
        return job;
      }
      added_.wait_for(lock, kPoll);
    }
  }

  void run(HostWork job) const {
    cl_int status = CL_COMPLETE;
    try {
      job.work();
    } catch (const std::exception &error) { // the call has returned, so nobody can catch it
      std::cerr << "array_select: queued work has failed: " << error.what() << '\n';
      status = CL_OUT_OF_HOST_MEMORY;
    }
    job.depends.clear(); // once the job has ended, the runtime may shut down
    set_status_(job.flag, status);
    release_event_(job.flag);
    job.ended.set_value();
  }

  const decltype(&clCreateUserEvent) create_event_ = SEL_OPENCL(clCreateUserEvent);
  const decltype(&clSetUserEventStatus) set_status_ = SEL_OPENCL(clSetUserEventStatus);
  const decltype(&clReleaseEvent) release_event_ = SEL_OPENCL(clReleaseEvent);
  const decltype(&clReleaseContext) release_context_ = SEL_OPENCL(clReleaseContext);

  std::mutex mutex_;
  std::condition_variable added_;
  std::list<HostWork> jobs_;
};

} // namespace sel
