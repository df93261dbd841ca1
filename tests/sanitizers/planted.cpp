#include "sycl/launch.hpp"

#include "planted.hpp"

int main(int, char **arguments) {
  sycl::queue queue(sycl::cpu_selector_v);
  sel::u32 *data = sycl::malloc_device<sel::u32>(sel::kGroup, queue);
  sel::Sycl{queue, {}}.groups(Planted{data, Planted::named(arguments[1])}, 1, sel::kGroup);
  queue.wait();
  sycl::free(data, queue);
}
