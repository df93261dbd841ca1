// Runs the planted kernel as the library runs its own: from SPIR-V, through the launcher.
#include "backends/sycl/chain.hpp"
#include "backends/sycl/launch.hpp"

#include "planted.hpp"

#include <sycl/sycl.hpp>

extern "C" sel::StartChain sel_start_chain;

int main(int, char **arguments) {
  sycl::queue queue(sycl::cpu_selector_v);
  sel::u32 *data = sycl::malloc_device<sel::u32>(sel::kGroup, queue);
  const std::unique_ptr<sel::Chain> chain(
      sel_start_chain(reinterpret_cast<sel::OpaqueQueue *>(&queue), {}));
  sel::Sycl<sel::Chain>{*chain}.groups(Planted{data, Planted::named(arguments[1])}, 1, sel::kGroup);
  chain->wait();
  sycl::free(data, queue);
}
