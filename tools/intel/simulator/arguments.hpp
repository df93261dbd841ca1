// Lays out a launch's arguments where the compiled kernel expects them, as the driver does.
#pragma once

#include "launch.hpp"
#include "spaces.hpp"

namespace xe {

struct Arguments {
  std::vector<u8> in_registers; // when a thread starts
  size_t local_bytes;           // with those of the arguments that are local arrays
};

// Also tells `memory` what is resident, its surfaces, its size of scratch, and the arguments that
// threads load.
Arguments lay_out_arguments(Kernel &kernel, Extent groups, LaunchMemory &memory);

} // namespace xe
