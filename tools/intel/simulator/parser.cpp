// Reads iga64's disassembly. A line has these parts, of which most are optional:
//
//   /* [01A0] */  (W&~f0.1)  add    (16|M0)  (lt)f1.0   r5.0<1>:d    r7.0<1;1,0>:d 4:w  {I@1}  //
//   ... offset        predicate  name   lanes    condition  destination  sources            options
#include "instruction.hpp"
#include "settings.hpp"

#include <algorithm>
#include <cstdio>
#include <deque>

namespace xe {
namespace {

using std::string;
using Words = std::deque<string>;
template <class T> using Names = std::map<string, T>;

// The tables are never destroyed, since a kernel may still be launched at exit.
const auto &kTypes = *new Names<Type>{
    {"ub", Type::UB}, {"b", Type::B},   {"uw", Type::UW}, {"w", Type::W},   {"ud", Type::UD},
    {"d", Type::D},   {"uq", Type::UQ}, {"q", Type::Q},   {"hf", Type::HF}, {"f", Type::F},
    {"df", Type::DF}, {"v", Type::W},   {"uv", Type::UW}, {"", Type::UD}};

const auto &kConditions = *new Names<Condition>{
    {"eq", Condition::Eq},        {"ne", Condition::Ne},      {"gt", Condition::Gt},
    {"ge", Condition::Ge},        {"lt", Condition::Lt},      {"le", Condition::Le},
    {"un", Condition::Unordered}, {"eo", Condition::EarlyOut}};

const auto &kUnits = *new Names<Send::Unit>{
    {"ugm", Send::Unit::Global},    {"slm", Send::Unit::Local},    {"dc0", Send::Unit::DataPort0},
    {"dc1", Send::Unit::DataPort1}, {"gtwy", Send::Unit::Gateway}, {"ts", Send::Unit::Gateway}};

using enum Opcode;
const auto &kOpcodes =
    *new Names<Opcode>{{"mov", Mov},     {"movi", Movi},         {"sel", Sel},
                       {"csel", Csel},   {"cmp", Cmp},           {"add", Add},
                       {"add3", Add3},   {"addc", Addc},         {"subb", Subb},
                       {"mul", Mul},     {"mac", Mac},           {"mach", Mach},
                       {"macl", Macl},   {"mad", Mad},           {"madm", Madm},
                       {"avg", Avg},     {"and", And},           {"or", Or},
                       {"xor", Xor},     {"not", Not},           {"bfn", Bfn},
                       {"shl", Shl},     {"shr", Shr},           {"asr", Asr},
                       {"rol", Rol},     {"ror", Ror},           {"lzd", Lzd},
                       {"cbit", Cbit},   {"fbl", Fbl},           {"fbh", Fbh},
                       {"bfrev", Bfrev}, {"bfe", Bfe},           {"bfi1", Bfi1},
                       {"bfi2", Bfi2},   {"rndd", Rndd},         {"rndu", Rndu},
                       {"rnde", Rnde},   {"rndz", Rndz},         {"frc", Frc},
                       {"inv", Inv},     {"sqt", Sqt},           {"rsqt", Rsqt},
                       {"exp", Exp},     {"log", Log},           {"fdiv", Fdiv},
                       {"invm", Invm},   {"rsqtm", Rsqtm},       {"iqot", Iqot},
                       {"irem", Irem},   {"send", Opcode::Send}, {"sendc", Opcode::Send},
                       {"nop", Nop},     {"illegal", Illegal},   {"jmpi", Jmpi},
                       {"goto", Goto},   {"join", Join},         {"if", If},
                       {"else", Else},   {"endif", Endif},       {"while", While},
                       {"break", Break}, {"cont", Cont},         {"call", Call},
                       {"ret", Ret}};

template <class T> T look_up(const Names<T> &names, const string &name, const char *what) {
  const auto found = names.find(name);
  if (found == names.end()) fail("the ", what, " ", name);
  return found->second;
}

// Removes `mark` and all after it from `text`, and returns what followed the mark.
string cut_off(string &text, const string &mark) {
  const size_t at = text.find(mark);
  if (at == string::npos) return "";
  const string rest = text.substr(at + mark.size());
  text.resize(at);
  return rest;
}

bool remove_prefix(string &text, const string &prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.erase(0, prefix.size());
  return found;
}

string take(Words &words) {
  const string word = words.at(0);
  words.pop_front();
  return word;
}

i64 number(const string &text) { return i64(std::stoull(text, nullptr, 0)); }

// The first bit of a flag register such as "f1.0".
int parse_flag(const string &text) {
  int flag = 0, half = 0;
  std::sscanf(text.c_str(), "f%d.%d", &flag, &half);
  return 32 * flag + 16 * half;
}

// The text after the "<" of <row_stride;width,stride> or one of its short forms.
void parse_region(Operand &operand, const string &region) {
  int row_stride = 1, width = 1, stride = 0, a, b, c;
  if (std::sscanf(region.c_str(), "%d;%d,%d", &a, &b, &c) == 3) {
    row_stride = a, width = b, stride = c;
  } else if (std::sscanf(region.c_str(), "%d;%d", &a, &b) == 2) {
    row_stride = a, stride = b, width = b ? std::max(a / b, 1) : 1;
  } else if (std::sscanf(region.c_str(), "%d,%d", &a, &b) == 2) {
    width = a, stride = b, operand.address_for_each_row = true;
  } else if (std::sscanf(region.c_str(), "%d", &a) == 1) {
    row_stride = a;
  }
  if (!operand.address_for_each_row && row_stride == width * stride) row_stride = stride, width = 1;
  operand.row_stride = row_stride, operand.width = width, operand.stride = stride;
}

void parse_register(Operand &operand, const string &name) {
  int index = 0, element = 0;
  const auto is = [&](const char *format, auto *...numbers) {
    return std::sscanf(name.c_str(), format, numbers...) >= 1;
  };
  operand.kind = Operand::Kind::Register;
  if (name.starts_with("null")) {
    operand.kind = Operand::Kind::Null;
  } else if (is("r[a0.%d,%d]", &operand.address, &operand.offset)) {
    operand.kind = Operand::Kind::Indirect;
  } else if (is("r%d.%d", &index, &element)) {
    operand.offset = index * settings.register_bytes;
  } else if (is("acc%d.%d", &index, &element)) {
    operand.kind = Operand::Kind::Accumulator;
    operand.offset = index * settings.register_bytes;
  } else if (is("f%d.%d", &index, &element)) {
    operand.offset = kFlagRegisters + 4 * index;
  } else if (is("a0.%d", &element)) {
    operand.offset = kAddressRegister;
  } else if (is("cr0.%d", &element)) {
    operand.offset = kControlRegister;
  } else if (is("sr0.%d", &element)) {
    operand.offset = kStateRegister;
  } else if (is("s0.%d", &element)) {
    operand.offset = kScalarRegister;
  } else if (name.starts_with("ce")) {
    operand.offset = kActiveLanesRegister;
  } else {
    fail("the operand ", name);
  }
  operand.offset += element * size_of(operand.type);
}

Operand parse_operand(string text) {
  Operand operand;
  const string type = cut_off(text, ":");
  operand.type = look_up(kTypes, type, "type");
  if (std::isdigit(text[text[0] == '-'])) {
    if (is_float(operand.type) && !text.starts_with("0x")) fail("a decimal float");
    operand.kind = type.ends_with("v") ? Operand::Kind::PackedImmediate : Operand::Kind::Immediate;
    operand.immediate = number(text);
    return operand;
  }
  operand.negated = remove_prefix(text, "-") || remove_prefix(text, "~");
  operand.absolute = remove_prefix(text, "(abs)");
  parse_region(operand, cut_off(text, "<"));
  parse_register(operand, text);
  return operand;
}

// Such as "(W&~f0.1.any16h)".
void parse_predicate(Instruction &in, const string &text) {
  in.ignores_active = text[1] == 'W';
  in.predicate.inverted = text.find('~') != string::npos;
  if (const size_t at = text.find('f'); at != string::npos)
    in.predicate.flag = parse_flag(text.substr(at));
  if (const size_t at = text.find(".a"); at != string::npos) {
    in.predicate.vote = text[at + 2] == 'l' ? Predicate::Vote::All : Predicate::Vote::Any;
    in.predicate.vote_lanes = std::atoi(&text[at + 4]);
  }
}

// A label such as "L416" holds its offset in bytes, which `link` turns into an index.
void parse_branch(Instruction &in, const Words &words) {
  for (const string &word : words) {
    if (word[0] == 'L') {
      (in.jump < 0 ? in.jump : in.resume) = std::stoi(word.substr(1));
    } else {
      in.destination = parse_operand(word); // where a call keeps the way back
    }
  }
  if (in.jump < 0 && in.opcode != Ret) fail("an indirect jump");
}

// The words are the destination, two sources or a gathered one, the extended descriptor and the
// descriptor.
void parse_send(Instruction &in, Words &words, const string &unit, string comment) {
  in.send.unit = look_up(kUnits, unit, "unit");
  in.destination = parse_operand(take(words));
  if (string first = take(words); remove_prefix(first, "r[s0.")) {
    in.send.gathered_at = std::stoi(first);
  } else {
    in.sources[0] = parse_operand(first);
    string second = take(words);
    if (const string length = cut_off(second, ":"); !length.empty())
      in.send.second_length = std::stoi(length);
    in.sources[1] = parse_operand(second);
  }

  const auto parse_descriptor = [](string word, u32 &constant, int &at) {
    if (const string index = cut_off(word, "a0."); !index.empty()) {
      at = std::stoi(index);
    } else {
      constant = number(word);
    }
  };
  parse_descriptor(take(words), in.send.extended, in.send.extended_at);
  parse_descriptor(take(words), in.send.descriptor, in.send.descriptor_at);
  // The disassembler shows a displacement only in its comment, as in "flat[A+0x40]".
  in.send.displacement = std::strtoll(cut_off(comment, "[A").c_str(), nullptr, 0);
}

void parse_arithmetic(Instruction &in, Words &words) {
  if (words.at(0).starts_with("(") && !words[0].starts_with("(sat)")) {
    const string word = take(words);
    in.condition = look_up(kConditions, word.substr(1, 2), "condition");
    in.flag = parse_flag(word.substr(4));
  }
  in.saturates = remove_prefix(words.at(0), "(sat)");
  in.destination = parse_operand(take(words));
  for (const string &word : words) {
    if (word.starts_with("null")) continue;
    Operand &source = in.sources[in.source_count++] = parse_operand(word);
    // It has four bits for each word of the destination.
    if (source.kind == Operand::Kind::PackedImmediate)
      source.row_stride = std::max(in.destination.lane_offset(1) / 2, 1);
  }
}

Words split(string text) {
  for (size_t at; (at = text.find(", ")) != string::npos;) text.erase(at + 1, 1);
  Words words;
  std::istringstream stream(text);
  for (string word; stream >> word;) words.push_back(word);
  return words;
}

Instruction parse_instruction(string text) {
  const string comment = cut_off(text, "//"), options = cut_off(text, "{");
  Words words = split(text);
  Instruction in;
  in.writes_accumulator = options.find("AccWrEn") != string::npos;
  in.send.ends_thread = options.find("EOT") != string::npos;
  if (words.at(0).starts_with("(")) parse_predicate(in, take(words));

  string name = take(words);
  const string suffix = cut_off(name, ".");
  if (name == "sync") { // all but the barrier wait for results, which are never late here
    in.opcode = suffix == "bar" ? Barrier : Nop;
    return in;
  }
  in.opcode = look_up(kOpcodes, name == "math" ? suffix : name, "instruction");
  if (in.opcode == Nop || in.opcode == Illegal) return in;
  // GPUs with 32-byte registers have no name of its own for `macl`.
  if (in.opcode == Mach && settings.register_bytes == 32 && !in.writes_accumulator)
    in.opcode = Macl;
  if (in.opcode == Bfn) in.truth_table = number(suffix);
  if (!words.empty() && std::sscanf(words[0].c_str(), "(%d|M%d)", &in.lanes, &in.first_lane) >= 1)
    words.pop_front();

  if (branches(in.opcode)) {
    parse_branch(in, words);
  } else if (in.opcode == Opcode::Send) {
    parse_send(in, words, suffix, comment);
  } else {
    parse_arithmetic(in, words);
  }
  return in;
}

void link(Code &code) {
  bool follows_branch = false;
  for (Instruction &in : code.instructions) {
    for (int *target : {&in.jump, &in.resume}) {
      if (*target < 0) continue;
      *target = code.index_at.at(*target);
      code.instructions[*target].is_target = true;
    }
    in.is_target |= follows_branch;
    follows_branch = branches(in.opcode) && in.opcode != Jmpi; // which moves all lanes at once
  }
}

} // namespace

Code parse_disassembly(const string &disassembly) {
  Code code;
  std::istringstream lines(disassembly);
  for (string line; std::getline(lines, line);) {
    string offset = line;
    if (!remove_prefix(offset, "/* [")) continue;
    const string text = cut_off(offset, "*/");
    code.index_at[std::stoi(offset, nullptr, 16)] = code.instructions.size();
    try {
      code.instructions.push_back(parse_instruction(text));
    } catch (const std::exception &error) {
      code.instructions.push_back({.opcode = Illegal});
      line += concatenate("  not modelled: ", error.what());
    }
    code.lines.push_back(line);
  }
  link(code);
  code.executions.resize(code.instructions.size());
  return code;
}

} // namespace xe
