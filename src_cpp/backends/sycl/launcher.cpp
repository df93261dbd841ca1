// The only code that calls a SYCL runtime. It has no kernels, so it builds as plain C++, once
// against each runtime's headers.
#include "backends/sycl/chain.hpp"
#include "backends/sycl/worker.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <optional>
#include <sycl/sycl.hpp>
#include <unordered_map>

namespace sel {
namespace {

namespace oneapi = sycl::ext::oneapi::experimental;

// The runtime's own way to load SPIR-V, which is the same call for Level Zero and OpenCL.
sycl::kernel compile(const Image &image, const sycl::context &context, const sycl::device &device) {
  auto source = oneapi::create_kernel_bundle_from_source(
      context, oneapi::source_language::spirv, std::vector<std::byte>(image.begin, image.end));
  // The runtime reads this variable only for the kernels that a program has registered.
  const char *options = std::getenv("SYCL_PROGRAM_COMPILE_OPTIONS");
  const oneapi::properties properties{oneapi::build_options(options ? options : "")};
  return oneapi::build(source, {device}, properties).ext_oneapi_get_kernel(image.kernel);
}

// Keeps every kernel, and so its context, until exit. dpctl's queues share one context a platform.
class KernelCache {
public:
  sycl::kernel get(const Image &image, const sycl::queue &queue) {
    const sycl::context context = queue.get_context();
    const sycl::device device = queue.get_device();
    std::unique_lock finding(mutex_);
    Entry &entry = entries_[context][device][&image];
    finding.unlock();

    // Compiling takes seconds, and holds up only the threads that need this very kernel.
    const std::lock_guard compiling(entry.mutex);
    if (!entry.kernel) entry.kernel = compile(image, context, device);
    return *entry.kernel;
  }

private:
  struct Entry {
    std::mutex mutex;
    std::optional<sycl::kernel> kernel;
  };
  using OfDevice = std::unordered_map<const Image *, Entry>;

  std::mutex mutex_;
  std::unordered_map<sycl::context, std::unordered_map<sycl::device, OfDevice>> entries_;
};

// Never destroyed, since at exit the runtime may be gone first.
KernelCache &kernels = *new KernelCache;

class QueueChain final : public Chain {
public:
  QueueChain(sycl::queue &queue, std::vector<sycl::event> depends)
      : queue_(queue), depends_(std::move(depends)) {}

  void zero(void *at, std::size_t bytes) override {
    submit([&](sycl::handler &handler) { handler.memset(at, 0, bytes); });
  }

  void host_work(std::function<void()> work) override {
    // A wait for an in-order queue is one for its last event, whatever that is.
    if (queue_.is_in_order() || queue_.get_backend() != sycl::backend::opencl)
      return host_task(std::move(work));
    std::vector<sycl::event> depends = awaited();
    const Worker::End end = Worker::instance().submit(queue_, depends, std::move(work));
    events_.push_back(end.event);
    last_work_ = {std::move(depends), end.future};
  }

  void host_task(std::function<void()> task) override {
    if (!last_work_) return submit([&](sycl::handler &handler) { handler.host_task(task); });
    // It starts together with the worker's job, and sleeps until that has ended.
    submit(last_work_->depends, [&](sycl::handler &handler) {
      handler.host_task([ended = last_work_->ended, task] {
        ended.wait();
        task();
      });
    });
  }

  bool is_idle() const override {
    return std::ranges::all_of(awaited(), is_complete) &&
           (!queue_.is_in_order() || queue_.ext_oneapi_empty());
  }

  const OpaqueEvent *last() const override {
    return events_.empty() ? nullptr : reinterpret_cast<const OpaqueEvent *>(&events_.back());
  }

  void wait() override {
    if (!events_.empty()) events_.back().wait_and_throw();
  }

private:
  void run_kernel(const Image &image, std::span<const std::byte> argument, std::size_t items,
                  std::size_t group_size) override {
    const sycl::kernel kernel = kernels.get(image, queue_);
    submit([&](sycl::handler &handler) {
      handler.set_arg(0, oneapi::raw_kernel_arg(argument.data(), argument.size()));
      handler.parallel_for(sycl::nd_range<1>(items, group_size), kernel);
    });
  }

  // What the next command waits for.
  std::vector<sycl::event> awaited() const {
    return events_.empty() ? depends_ : std::vector{events_.back()};
  }

  template <class Command> void submit(Command command) { submit(awaited(), command); }

  template <class Command> void submit(const std::vector<sycl::event> &depends, Command command) {
    events_.push_back(queue_.submit([&](sycl::handler &handler) {
      handler.depends_on(depends);
      command(handler);
    }));
    last_work_.reset();
  }

  struct Work {
    std::vector<sycl::event> depends;
    std::shared_future<void> ended;
  };

  sycl::queue &queue_;
  std::vector<sycl::event> depends_;
  std::deque<sycl::event> events_; // a deque, so that `last` stays valid
  std::optional<Work> last_work_;  // if the last command is the worker's
};

} // namespace

extern "C" [[gnu::visibility("default")]] Chain *
sel_start_chain(OpaqueQueue *queue, std::span<OpaqueEvent *const> depends) {
  std::vector<sycl::event> events;
  for (OpaqueEvent *event : depends) events.push_back(*reinterpret_cast<sycl::event *>(event));
  return new QueueChain(*reinterpret_cast<sycl::queue *>(queue), std::move(events));
}
static_assert(std::is_same_v<decltype(sel_start_chain), StartChain>);

} // namespace sel
