// Writes constants to the device as the arguments of kernels. A copy from the host would wait, and
// a CUDA graph could not capture it.
#pragma once

#include "core/common.hpp"

#include <cstring>
#include <span>

namespace sel {

// For one item.
struct WriteWords {
  static constexpr int kWords = 64;

  u64 words[kWords];
  int count;
  u64 *output;

  SEL_FN void operator()(i64) const {
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (i < count) output[i] = words[i];
    }
  }
};

template <class B> void upload(B &backend, std::span<const u64> words, u64 *to) {
  for (size_t first = 0; first < words.size(); first += WriteWords::kWords) {
    WriteWords kernel{{}, int(least<size_t>(WriteWords::kWords, words.size() - first)), to + first};
    std::memcpy(kernel.words, &words[first], kernel.count * sizeof(u64));
    backend.items(kernel, 1);
  }
}

} // namespace sel
