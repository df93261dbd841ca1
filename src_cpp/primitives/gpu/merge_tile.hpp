// Entries in local memory, N for each item of a group, and the steps of a merge sort on them.
#pragma once

#include "primitives/gpu/group.hpp"
#include "primitives/sorting_network.hpp"

namespace sel {

// Items start their runs N apart, and rows a power of two apart, which would put them all in one
// bank. So the slots are scrambled, or if there is room, `Padded`, which takes fewer instructions
// and keeps aligned blocks of 16 together.
template <class E, int N, bool Padded = false> struct MergeTile {
  static constexpr u32 kPeriod = sizeof(E) == 8 ? 16 : 32; // of the padding

  static SEL_FN constexpr u32 padded(u32 slot) { return slot + slot / kPeriod; }

  union {
    E slots[kGroup * N + (Padded ? kGroup * N / kPeriod : 0)];
    u32 votes; // the slots may fill local memory, so a kernel can borrow the first one's bits
  };

  SEL_DEVICE E &operator[](u32 slot) {
    return slots[Padded ? padded(slot) : slot ^ ((slot / N ^ slot / (N * N)) & (N - 1))];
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

  // The first `count` slots, as one row. An item must see its own N beforehand, and afterwards sees
  // just those.
  template <class G> SEL_DEVICE void sort(G &g, int count = kGroup * N) {
    const int busy = (count + N - 1) / N;
    const bool is_whole = count == kGroup * N, is_busy = is_whole || g.id() < busy;
    E entries[N] = {};
    if (is_busy) {
#pragma unroll
      for (int j = 0; j < N; ++j)
        entries[j] = is_whole || g.id() * N + j < count ? (*this)[g.id() * N + j] : E::last();
      sort_network<0, N>(entries, OrderByLess{});
      store(entries, g.id() * N);
    }
#pragma unroll 1
    for (int run = 1; run < busy; run *= 2) {
      const int pair = g.id() & ~(2 * run - 1);
      g.barrier();
      if (is_busy) {
        merge(entries, pair * N, least(pair + run, busy) * N, least(pair + 2 * run, busy) * N,
              (g.id() - pair) * N);
      }
      g.barrier();
      if (is_busy) store(entries, g.id() * N);
    }
  }
};

} // namespace sel
