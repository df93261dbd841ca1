#include "module.hpp"

#include "settings.hpp"

#include <cstdio>
#include <sys/mman.h>
#include <unistd.h>

namespace xe {
namespace {

enum Relocation { kWholeAddress = 1, kLowHalf = 2, kHighHalf = 3 };

std::string disassemble(const std::string &machine_code) {
  const int file = memfd_create("kernel", 0); // the child inherits it
  if (write(file, machine_code.data(), machine_code.size()) != ssize_t(machine_code.size()))
    fail("the machine code cannot be passed to iga64");
  const std::string command =
      concatenate("iga64 -d -Xprint-pc -Xprint-hex-floats -Xno-print-bfnexprs -p=", settings.isa,
                  " /dev/fd/", file, " 2>/dev/null");
  std::FILE *const output = popen(command.c_str(), "r");
  std::string disassembly;
  char chunk[1 << 16];
  while (const size_t size = std::fread(chunk, 1, sizeof chunk, output))
    disassembly.append(chunk, size);
  pclose(output);
  close(file);
  if (disassembly.empty()) fail("iga64 printed nothing");
  return disassembly;
}

} // namespace

Module::Module(std::vector<u8> elf, Memory &memory) : elf_(std::move(elf)) {
  parse_info();
  constants = load_data("const", memory);
  globals = load_data("global", memory);
}

Code &Module::code_of(const std::string &kernel) {
  std::optional<Code> &code = kernels.at(kernel).code;
  if (!code) {
    std::string machine_code(contents(find_section(".text." + kernel)));
    relocate(kernel, machine_code);
    code = parse_disassembly(disassemble(machine_code));
  }
  return *code;
}

Elf64_Shdr Module::section(int index) const {
  return get<Elf64_Shdr>(&elf_[get<Elf64_Ehdr>(elf_.data()).e_shoff + index * sizeof(Elf64_Shdr)]);
}

int Module::find_section(const std::string &name) const {
  const auto header = get<Elf64_Ehdr>(elf_.data());
  const char *const names = contents(header.e_shstrndx).data();
  for (int index = 1; index < header.e_shnum; ++index) {
    if (name == names + section(index).sh_name) return index;
  }
  return 0;
}

std::string_view Module::contents(int index) const {
  return {reinterpret_cast<const char *>(&elf_[section(index).sh_offset]), section(index).sh_size};
}

template <class Entry> Entry Module::entry(int section_index, size_t index) const {
  return get<Entry>(contents(section_index).data() + index * sizeof(Entry));
}

// The compiler always indents alike, so a key's column says what it is:
//
//   kernels:
//     - name: fill
//       payload_arguments:
//         - arg_type: local_size
//           offset: 12
void Module::parse_info() {
  std::istringstream lines{std::string(contents(find_section(".ze_info")))};
  bool in_kernels = false;
  KernelBinary *kernel = nullptr;
  std::vector<Record> *part = nullptr;
  for (std::string line; std::getline(lines, line);) {
    const size_t column = line.find_first_not_of(" -"), colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string key = line.substr(column, colon - column);
    const std::string value =
        line.substr(std::min(line.find_first_not_of(' ', colon + 1), line.size()));
    if (column == 0) in_kernels = key == "kernels";
    if (column == 0 || !in_kernels) continue;
    if (column == 4 && key == "name") {
      kernel = &kernels[value];
    } else if (column == 4) {
      part = &kernel->info[key];
    } else {
      if (line[column - 2] == '-' || part->empty()) part->emplace_back();
      part->back()[key] = value;
    }
  }
}

// The data of one kind, followed by its zeros.
u64 Module::load_data(const std::string &kind, Memory &memory) {
  const int data = find_section(".data." + kind), zeros = find_section(".bss." + kind);
  const std::string_view bytes = contents(data);
  if (!data && !zeros) return 0;
  const u64 address = memory.allocate_own(bytes.size() + section(zeros).sh_size);
  bytes.copy(reinterpret_cast<char *>(address), bytes.size());
  if (data) addresses_[data] = address;
  if (zeros) addresses_[zeros] = address + bytes.size();
  return address;
}

// Writes the addresses of the module's data into the instructions that hold them.
void Module::relocate(const std::string &kernel, std::string &machine_code) const {
  const int table = find_section(".rel.text." + kernel), symbols = find_section(".symtab");
  for (size_t i = 0; i < contents(table).size() / sizeof(Elf64_Rel); ++i) {
    const auto relocation = entry<Elf64_Rel>(table, i);
    const auto symbol = entry<Elf64_Sym>(symbols, ELF64_R_SYM(relocation.r_info));
    if (!addresses_.contains(symbol.st_shndx)) continue;
    const u64 address = addresses_.at(symbol.st_shndx) + symbol.st_value;
    char *const place = &machine_code[relocation.r_offset];
    switch (ELF64_R_TYPE(relocation.r_info)) {
    case kWholeAddress: put<u64>(place, address); break;
    case kLowHalf: put<u32>(place, address); break;
    case kHighHalf: put<u32>(place, address >> 32); break;
    default: fail("this relocation is not modelled");
    }
  }
}

} // namespace xe
