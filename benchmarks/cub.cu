// CUB's radix sort of float32, as a peer. With no `temporary`, it only says how much that needs.
#include <cub/device/device_radix_sort.cuh>

extern "C" int cub_sort(void *temporary, size_t *bytes, const float *keys, float *sorted,
                        const int *indices, int *order, int count) {
  return indices ? cub::DeviceRadixSort::SortPairs(temporary, *bytes, keys, sorted, indices, order,
                                                   count)
                 : cub::DeviceRadixSort::SortKeys(temporary, *bytes, keys, sorted, count);
}
