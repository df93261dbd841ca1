// All that the back end asks of a SYCL runtime, in terms that need none of its headers.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>

namespace sel {

// A SPIR-V module with one kernel.
struct Image {
  const char *kernel;
  const std::byte *begin;
  const std::byte *end;
};

// cmake/embed_images.py writes the definition.
std::span<const Image> all_images();

// A kernel's name is this, and then the mangled name of its launch's type.
constexpr std::string_view kKernelPrefix = "_ZTS";

inline const Image &image_named(std::string_view type) {
  const std::string kernel = std::string(kKernelPrefix).append(type);
  for (const Image &image : all_images()) {
    if (kernel == image.kernel) return image;
  }
  throw std::logic_error("the build made no kernel " + kernel);
}

// The most that an Intel GPU takes as a kernel's arguments. A CPU would take more, and so hide it.
constexpr std::size_t kMaxArgumentBytes = 2048;

// A sycl::queue and a sycl::event. dpctl's C interface passes them as opaque pointers too.
struct OpaqueQueue;
struct OpaqueEvent;

// Commands on one queue, each of which waits for the one before.
class Chain {
public:
  virtual ~Chain() = default;

  virtual void zero(void *at, std::size_t bytes) = 0;
  // Host code that writes results, which every wait for the queue therefore has to see.
  virtual void host_work(std::function<void()> work) = 0;
  // Any other host code.
  virtual void host_task(std::function<void()> task) = 0;

  // The first launch of a kernel on a device compiles it.
  template <class Launch> void launch(const Launch &launch, std::size_t items, std::size_t size) {
    static_assert(std::is_trivially_copyable_v<Launch>);
    static_assert(sizeof(Launch) <= kMaxArgumentBytes, "an Intel GPU cannot launch this kernel");
    static const Image &image = image_named(typeid(Launch).name());
    run_kernel(image, std::as_bytes(std::span(&launch, 1)), items, size);
  }

  // Whether the next command would have nothing to wait for.
  virtual bool is_idle() const = 0;
  // The event of the last command, or null before the first. It lives as long as the chain.
  virtual const OpaqueEvent *last() const = 0;
  // Waits for the chain's own commands.
  virtual void wait() = 0;

private:
  virtual void run_kernel(const Image &image, std::span<const std::byte> argument,
                          std::size_t items, std::size_t group_size) = 0;
};

// The one function that a launcher exports, as `sel_start_chain`. The caller owns the chain, whose
// first command waits for `depends`.
using StartChain = Chain *(OpaqueQueue *queue, std::span<OpaqueEvent *const> depends);

} // namespace sel
