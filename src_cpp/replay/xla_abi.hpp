// The structs of XLA's foreign function interface, as far as they are used here. Within major
// version 0, XLA only appends fields, so the build needs none of JAX's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sel::xla {

constexpr int kMajorVersion = 0, kMinorVersion = 2; // that of JAX 0.8.2

// Most structs start so. The size is that of the whole struct.
struct Header {
  std::size_t size;
  struct Extension *extension = nullptr;
};

struct Version {
  Header header;
  int major, minor;
};

// XLA first calls a handler with the extension that asks for this, and with nothing to run.
struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
};

struct Extension {
  static constexpr int kAsksForMetadata = 1;

  std::size_t size;
  int type;
  Extension *next;
  Metadata *metadata; // only in that type
};

struct ArrayBuffer {
  Header header;
  int dtype;
  void *data;
};

struct BufferList {
  Header header;
  std::int64_t count;
  const int *types;
  const ArrayBuffer *const *items;
};

struct Text {
  const char *letters;
  std::size_t length;
};

struct AttributeList {
  static constexpr int kText = 4;

  Header header;
  std::int64_t count;
  const int *types;
  const Text *const *names;
  const void *const *values;
};

struct Failure; // opaque; null means success

struct FailureArguments {
  static constexpr int kInternal = 13;

  Header header;
  const char *message;
  int code;
};

// Asks XLA for a value that belongs to this run.
template <class Value> struct ContextArguments {
  Header header;
  void *context;
  Value value;
};

struct Functions {
  Header header;
  Version version;
  void *internal;
  Failure *(*fail)(FailureArguments *);
  void *unused[3];
  Failure *(*get_stream)(ContextArguments<std::uintptr_t> *);
  void *also_unused[12];
  Failure *(*get_ordinal)(ContextArguments<std::int32_t> *);
};

struct CallFrame {
  Header header;
  const Functions *functions;
  void *context;
  int phase;
  BufferList arguments, results;
  AttributeList attributes;
};

} // namespace sel::xla
