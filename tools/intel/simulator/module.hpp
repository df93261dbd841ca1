// A binary from Intel's compiler. It is an ELF file with a section of machine code for each kernel,
// and a section .ze_info, in YAML, that says what each kernel needs and where it expects it.
#pragma once

#include "instruction.hpp"
#include "memory.hpp"

#include <elf.h>
#include <optional>
#include <string_view>

namespace xe {

// One mapping of .ze_info. The compiler leaves out a key whose value is the default.
struct Record : std::map<std::string, std::string> {
  std::string text(const std::string &key) const { return contains(key) ? at(key) : ""; }
  i64 number(const std::string &key, i64 otherwise = 0) const {
    return contains(key) ? std::stoll(at(key)) : otherwise;
  }
};

struct KernelBinary {
  // By the part of .ze_info, such as "payload_arguments". A part that is no list has one record.
  std::map<std::string, std::vector<Record>> info;
  std::optional<Code> code; // it is disassembled for the first launch
  u64 private_memory = 0;   // which that launch allocates too

  const Record &environment() const { return info.at("execution_env").at(0); }
};

class Module {
public:
  std::map<std::string, KernelBinary> kernels;
  u64 constants = 0, globals = 0; // the addresses of the module's data

  Module(std::vector<u8> elf, Memory &memory);

  Code &code_of(const std::string &kernel);

private:
  Elf64_Shdr section(int index) const;
  int find_section(const std::string &name) const; // 0, which is empty, if there is none
  std::string_view contents(int index) const;
  template <class Entry> Entry entry(int section_index, size_t index) const;

  void parse_info();
  u64 load_data(const std::string &kind, Memory &memory);
  void relocate(const std::string &kernel, std::string &machine_code) const;

  std::vector<u8> elf_;
  std::map<int, u64> addresses_; // of the data sections, by their indices
};

} // namespace xe
