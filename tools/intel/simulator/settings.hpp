// What simulate.py tells the simulator, through the environment.
#pragma once

#include <cstdlib>
#include <string>

namespace xe {

inline std::string variable(const char *name, const char *otherwise = "") {
  const char *value = std::getenv(name);
  return value ? value : otherwise;
}

struct Settings {
  std::string isa = variable("XE_ISA"); // as the disassembler names it
  int register_bytes = std::stoi(variable("XE_REGISTER_BYTES"));
  int seed = std::stoi(variable("XE_SEED", "1"));
  // Hardware may miss an inexact inverse or root by one in the last place. With 1 the simulator
  // rounds those up, with -1 down, and with 0 to the nearest.
  int rounding = std::stoi(variable("XE_ROUNDING", "0"));
  std::string log = variable("XE_LOG");         // a file, or empty
  std::string profile = variable("XE_PROFILE"); // a folder, or empty

  bool is_xe_lp() const { return isa == "12p1"; }
};

// Never destroyed, since the SYCL runtime still calls the driver at exit.
inline const Settings &settings = *new Settings;

} // namespace xe
