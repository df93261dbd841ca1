// Entries in local memory, N for each item of a group, and the steps of a merge sort on them.
#pragma once

#include "primitives/gpu/group.hpp"
#include "primitives/sorting_network.hpp"

namespace sel {

// Items start their runs N apart, and rows a power of two apart, which would put them all in one
// bank. So the slots are scrambled, or if there is room, `Padded`, which takes fewer instructions
// and keeps aligned blocks of 16 together. An odd N needs neither.
template <class E, int N, bool Padded = false> struct MergeTile {
  static constexpr u32 kPeriod = sizeof(E) == 8 ? 16 : 32; // of the padding
  // An item that takes fewer than N entries takes a multiple of this.
  static constexpr int kStep = 4;

  static SEL_FN constexpr u32 padded(u32 slot) { return slot + slot / kPeriod; }

  union {
    E slots[kGroup * N + (Padded ? kGroup * N / kPeriod : 0)];
    u32 votes; // the slots may fill local memory, so a kernel can borrow the first one's bits
  };

  SEL_DEVICE E &operator[](u32 slot) {
    if constexpr (N % 2) return slots[slot];
    return slots[Padded ? padded(slot) : slot ^ ((slot / N ^ slot / (N * N)) & (N - 1))];
  }

  // Slot first + j, where `first` is a multiple of kStep.
  SEL_DEVICE E &own(int first, int j) {
    return Padded ? (&(*this)[first + j / kStep * kStep])[j % kStep] : (*this)[first + j];
  }

  SEL_DEVICE void store(const E (&entries)[N], int first, int each = N) {
#pragma unroll
    for (int j = 0; j < N; ++j) {
      if (j % kStep == 0 && j == each) break;
      own(first, j) = entries[j];
    }
  }

  // Produces `each` entries, after the first `skipped`, of the merge of [a, b) and [b, end).
  SEL_DEVICE void merge(E (&entries)[N], int a, int b, int end, int skipped, int each = N) {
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
      if (out % kStep == 0 && out == each) break;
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

  // The first `count` slots, as one row. The items share them evenly, since an item merges one
  // entry after another. An item must see its own share beforehand, and afterwards sees just that.
  template <class G> SEL_DEVICE void sort(G &g, int count = kGroup * N) {
    const bool is_whole = count == kGroup * N;
    const int each = is_whole ? N : (count + kGroup * kStep - 1) / (kGroup * kStep) * kStep;
    const int first = g.id() * each;
    E entries[N];
#pragma unroll
    for (int j = 0; j < N; ++j)
      entries[j] =
          is_whole || (j / kStep * kStep < each && first + j < count) ? own(first, j) : E::last();
    sort_network<0, N>(entries, OrderByLess{});
    store(entries, first, each);
#pragma unroll 1
    for (int run = 1; run < kGroup; run *= 2) {
      const int pair = g.id() & ~(2 * run - 1);
      g.barrier();
      merge(entries, pair * each, (pair + run) * each, (pair + 2 * run) * each, first - pair * each,
            each);
      g.barrier();
      store(entries, first, each);
    }
  }
};

} // namespace sel
