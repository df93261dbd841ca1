// Entries in local memory, N for each item of a group, and the steps of a merge sort on them.
#pragma once

#include "primitives/gpu/group.hpp"
#include "primitives/sorting_network.hpp"

namespace sel {

template <class E, int N> struct MergeTile {
  union {
    E slots[kGroup * N];
    u32 votes; // the slots may fill local memory, so a kernel can borrow the first one's bits
  };

  // Scrambles the banks, since items start their runs N apart and rows a power of two apart.
  SEL_DEVICE E &operator[](u32 slot) {
    return slots[slot ^ ((slot / N ^ slot / (N * N)) & (N - 1))];
  }

  SEL_DEVICE void store(const E (&entries)[N], int first) {
#pragma unroll
    for (int j = 0; j < N; ++j) (*this)[first + j] = entries[j];
  }

  // Produces N entries, after the first `skipped`, of the merge of [a, b) and [b, end).
  SEL_DEVICE void merge(E (&entries)[N], int a, int b, int end, int skipped) {
    // The merge path: how many of the skipped entries come from the first run.
    int low = greatest(0, skipped - (end - b)), high = least(skipped, b - a);
    while (low < high) {
      const int middle = (low + high) >> 1;
      if ((*this)[a + middle] < (*this)[b + skipped - 1 - middle]) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    int i = a + low, j = b + skipped - low;
    E x = i < b ? (*this)[i] : E::last(), y = j < end ? (*this)[j] : E::last();
#pragma unroll
    for (int out = 0; out < N; ++out) {
      const bool second = y < x;
      entries[out] = second ? y : x;
      i += !second;
      j += second;
      const int next = second ? j : i;
      const E fresh = next < (second ? end : b) ? (*this)[next] : E::last();
      x = second ? x : fresh;
      y = second ? fresh : y;
    }
  }

  // All of them, as one row. An item must see its own N beforehand, and afterwards sees just those.
  template <class G> SEL_DEVICE void sort(G &g) {
    E entries[N];
#pragma unroll
    for (int j = 0; j < N; ++j) entries[j] = (*this)[g.id() * N + j];
    sort_network<0, N>(entries, OrderByLess{});
    store(entries, g.id() * N);
#pragma unroll 1
    for (int run = 1; run < kGroup; run *= 2) {
      const int pair = g.id() & ~(2 * run - 1);
      g.barrier();
      merge(entries, pair * N, (pair + run) * N, (pair + 2 * run) * N, (g.id() - pair) * N);
      g.barrier();
      store(entries, g.id() * N);
    }
  }
};

} // namespace sel
