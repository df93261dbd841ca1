// Runs a kernel over all of its work-groups.
#pragma once

#include "module.hpp"

#include <memory>

namespace xe {

using Extent = std::array<u32, 3>;

// A kernel, with what the runtime has set for its next launch.
struct Kernel {
  std::shared_ptr<Module> module;
  std::string name;
  // The bytes of each, by its index. For local memory only their number matters.
  std::map<int, std::vector<u8>> arguments;
  Extent group_size{1, 1, 1};
  int resident_kinds = 0; // of Memory::Kind

  KernelBinary &binary() const { return module->kernels.at(name); }
};

struct LaunchCounts {
  u64 instructions = 0; // each counts once for a thread, whatever its lanes
  u64 stray_local_reads = 0;
};

LaunchCounts launch(Kernel &kernel, Extent groups, Memory &memory);

} // namespace xe
