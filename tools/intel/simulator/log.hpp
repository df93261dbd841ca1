// The simulator's records: the log, which has a JSON object on each line, and the profiles.
#pragma once

#include "launch.hpp"
#include "settings.hpp"

#include <fstream>
#include <iomanip>

namespace xe {

// Several processes may append to one log, so a line is written at once.
template <class... Parts> void log(const char *event, const std::string &kernel, Parts... fields) {
  if (settings.log.empty()) return;
  std::ofstream(settings.log, std::ios::app)
      << concatenate(R"({"event": ")", event, R"(", "kernel": ")", kernel, '"', fields..., "}\n");
}

inline std::string json_field(const char *name, u64 value) {
  return concatenate(", \"", name, "\": ", value);
}

inline void log_compiled(const std::string &name, const KernelBinary &binary) {
  const Record &environment = binary.environment();
  log("compiled", name, json_field("lanes", environment.number("simd_size")),
      json_field("spill", environment.number("spill_size")),
      json_field("private", environment.number("private_size")));
}

inline void log_launch(const Kernel &kernel, const LaunchCounts &counts) {
  log("launch", kernel.name, json_field("instructions", counts.instructions),
      json_field("stray_local_reads", counts.stray_local_reads));
}

// The kernel's disassembly, with how often each instruction has run in this process.
inline void write_profile(const Kernel &kernel) {
  if (settings.profile.empty()) return;
  const Code &code = kernel.module->code_of(kernel.name);
  constexpr size_t kLongestName = 240; // that a file may have
  std::ofstream file(settings.profile + "/" + kernel.name.substr(0, kLongestName) + ".asm");
  for (size_t i = 0; i < code.lines.size(); ++i)
    file << std::setw(10) << code.executions[i] << "  " << code.lines[i] << '\n';
}

} // namespace xe
