// The instruction sets that the host code is compiled for. Include this before Highway.
//
// The AVX-512 is that of Ice Lake, Zen 4 and later. Earlier CPUs cannot compress 8- or 16-bit
// lanes, and lower their clock for wide vectors, so they take AVX2. Every 64-bit ARM has NEON.
// SVE is left out, since our code needs the length of a vector at compile time.
//
// A vector has 16 to 64 bytes. So a lane mask needs 64 bits, hn::Load needs 64-byte alignment, and
// hn::CompressStore may write 64 bytes, however few lanes it keeps.
#pragma once

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS                                                                       \
  (~(HWY_AVX3_DL | HWY_AVX2 | HWY_SSE2 | HWY_NEON_WITHOUT_AES | HWY_EMU128 | HWY_SCALAR))

// Zen 4 compresses straight to memory in microcode. This compresses in a register, and stores that.
#define HWY_X86_SLOW_COMPRESS_STORE 1

#include <cstdint>
#include <hwy/targets.h>

namespace sel {

struct InstructionSet {
  const char *name;
  std::int64_t target; // Highway's bit for it; better ones have lower bits
};

constexpr InstructionSet kInstructionSets[] = {{"avx512", HWY_AVX3_DL},
                                               {"avx2", HWY_AVX2},
                                               {"sse2", HWY_SSE2},
                                               {"neon", HWY_NEON_WITHOUT_AES}};

} // namespace sel
