// The custom call through which XLA runs a stage's launches, on its own threads and without Python.
// array_select/_integrations/jax/stages.py makes such calls.
//
// Its arguments are the call's inputs, and then the buffers of earlier stages. Its results are
// those buffers again, the stage's own, and the workspace. Its one attribute is the stage's digest.
#pragma once

#include "bindings/huge_pages.hpp"
#include "bindings/submission.hpp"
#include "replay/xla_abi.hpp"

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace sel::replay {

// The stages that Python has planned for XLA. None is dropped, since a compiled program may run at
// any later time.
class XlaStages {
public:
  struct Planned {
    const Submission &submission;
    int inputs;
    std::vector<i64> bytes; // of its own buffers and its workspace
  };

  static XlaStages &instance() {
    static XlaStages &stages = *new XlaStages;
    return stages;
  }

  void keep(const std::string &digest, pybind11::handle launches, int inputs,
            std::vector<i64> bytes) {
    const Planned planned{Submission::of(launches), inputs, std::move(bytes)};
    const std::lock_guard lock(mutex_);
    if (stages_.try_emplace(digest, planned).second) launches.inc_ref();
  }

  const Planned &find(std::string_view digest) {
    const std::lock_guard lock(mutex_);
    const auto found = stages_.find(digest);
    if (found == stages_.end())
      throw std::runtime_error(
          "this program was made in another process, and this one has not planned its calls. Trace "
          "the same function here first, as jax.eval_shape does, with the same release of "
          "array_select, devices and number of threads");
    return found->second;
  }

private:
  std::mutex mutex_;
  std::map<std::string, Planned, std::less<>> stages_;
};

inline xla::Failure *run_for_xla(const xla::CallFrame &frame) {
  if (frame.attributes.count != 1 || frame.attributes.types[0] != xla::AttributeList::kText)
    throw std::runtime_error("this program was made by another release");
  const auto &digest = *static_cast<const xla::Text *>(frame.attributes.values[0]);
  const auto &[submission, inputs, bytes] =
      XlaStages::instance().find({digest.letters, digest.length});

  std::vector<std::uintptr_t> addresses;
  for (int i = 0; i < inputs; ++i)
    addresses.push_back(std::uintptr_t(frame.arguments.items[i]->data));
  for (int i = 0; i < frame.results.count; ++i)
    addresses.push_back(std::uintptr_t(frame.results.items[i]->data));

  if (submission.run.on_host) {
    for (std::size_t i = 0; i < bytes.size(); ++i)
      advise_huge_pages(addresses[addresses.size() - bytes.size() + i], bytes[i]);
    submission.run.on_host(submission, addresses);
    return nullptr;
  }
  if (!submission.run.on_stream) throw std::runtime_error("XLA cannot run SYCL kernels");
  xla::ContextArguments<std::uintptr_t> stream{{sizeof stream}, frame.context, 0};
  xla::ContextArguments<std::int32_t> ordinal{{sizeof ordinal}, frame.context, 0};
  if (xla::Failure *failure = frame.functions->get_stream(&stream)) return failure;
  if (xla::Failure *failure = frame.functions->get_ordinal(&ordinal)) return failure;
  submission.run.on_stream(submission, addresses, ordinal.value, stream.value);
  return nullptr;
}

inline xla::Failure *handle_xla_call(const xla::CallFrame *frame) {
  const xla::Extension *const extension = frame->header.extension;
  if (extension && extension->type == xla::Extension::kAsksForMetadata) {
    extension->metadata->version = {{sizeof(xla::Version)}, xla::kMajorVersion, xla::kMinorVersion};
    extension->metadata->traits = 0;
    return nullptr;
  }
  try {
    return run_for_xla(*frame);
  } catch (const std::exception &error) {
    const std::string message = std::string("array_select: ") + error.what();
    xla::FailureArguments failure{
        {sizeof failure}, message.c_str(), xla::FailureArguments::kInternal};
    return frame->functions->fail(&failure);
  }
}

} // namespace sel::replay
