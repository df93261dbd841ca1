#include "backends/cuda/launch.cuh"

#include "planted.hpp"

int main(int, char **arguments) {
  sel::u32 *data;
  sel::check(cudaMalloc(&data, sel::kGroup * sizeof *data));
  sel::Cuda{}.groups(Planted{data, Planted::named(arguments[1])}, 1, sel::kGroup);
  cudaDeviceSynchronize();
}
