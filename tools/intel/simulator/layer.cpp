// A Level Zero driver that passes every call on to Intel's own. That one has no hardware here: it
// checks the call, hands out addresses and compiles kernels, but computes nothing. This layer then
// does each copy, fill and launch itself, so every command has ended when its call returns.
//
// The loader asks a driver for tables of functions. A table that this library does not export comes
// from Intel's driver, to which it is linked.
#include "log.hpp"

#include <dlfcn.h>
#include <iostream>
#include <level_zero/ze_ddi.h>
#include <mutex>

namespace xe {
namespace {

struct Gpu {
  std::recursive_mutex mutex; // held by whoever uses the rest
  Memory memory;
  std::map<ze_module_handle_t, std::shared_ptr<Module>> modules;
  std::map<ze_kernel_handle_t, Kernel> kernels;
};

// Never destroyed, since the SYCL runtime still calls the driver at exit.
Gpu &gpu = *new Gpu;

// The functions of Intel's driver.
template <class Table> Table intel;

// Fills the loader's table with the functions of Intel's driver, and keeps them in `intel` too.
template <class Table>
ze_result_t fill(const char *getter, ze_api_version_t version, Table *table) {
  using Getter = ze_result_t(ze_api_version_t, Table *);
  void *const driver = dlopen("libze_intel_gpu.so.1", RTLD_LAZY);
  const auto get_table = reinterpret_cast<Getter *>(dlsym(driver, getter));
  get_table(ZE_API_VERSION_CURRENT, &intel<Table>);
  return get_table(version, table);
}

// Does our part of a call, if Intel's driver has accepted it. A fault makes the call fail.
template <class Work> ze_result_t then(ze_result_t accepted, Work work) {
  if (accepted != ZE_RESULT_SUCCESS) return accepted;
  const std::lock_guard lock(gpu.mutex);
  try {
    work();
    return ZE_RESULT_SUCCESS;
  } catch (const std::exception &error) {
    std::cerr << "\nThe simulated GPU found a fault: " << error.what() << std::endl;
    return ZE_RESULT_ERROR_UNKNOWN;
  }
}

// Intel's driver crashes if one thread frees memory while another hands it a command, at least in
// this mode. dpctl frees on a thread of the runtime's, so those calls hold this throughout.
[[nodiscard]] auto one_at_a_time() { return std::lock_guard(gpu.mutex); }

// In place of a wait, or of a question about progress.
constexpr auto kEnded = [](auto...) { return ZE_RESULT_SUCCESS; };

void add_module(ze_module_handle_t handle) {
  const auto get_binary = intel<ze_module_dditable_t>.pfnGetNativeBinary;
  size_t size = 0;
  get_binary(handle, &size, nullptr);
  std::vector<u8> elf(size);
  get_binary(handle, &size, elf.data());
  const auto module = gpu.modules[handle] = std::make_shared<Module>(std::move(elf), gpu.memory);
  for (const auto &[name, binary] : module->kernels) log_compiled(name, binary);
}

void run(Kernel &kernel, ze_group_count_t groups) {
  try {
    log_launch(kernel, launch(kernel, std::bit_cast<Extent>(groups), gpu.memory));
  } catch (const std::exception &error) {
    write_profile(kernel);
    fail(error.what(), "\n  in ", kernel.name);
  }
  write_profile(kernel);
}

// This way to launch passes no sizes of arguments, so they are taken from the kernel's binary.
void set_arguments(Kernel &kernel, void **values) {
  kernel.arguments.clear();
  for (const Record &entry : kernel.binary().info["payload_arguments"]) {
    if (!entry.contains("arg_index")) continue;
    const u8 *const value = static_cast<const u8 *>(values[entry.number("arg_index")]);
    std::vector<u8> &kept = kernel.arguments[entry.number("arg_index")];
    const size_t end = entry.text("arg_type") == "arg_byvalue"
                           ? std::max<i64>(entry.number("source_offset"), 0) + entry.number("size")
                           : sizeof(void *);
    if (entry.text("addrmode") == "slm") {
      kept.resize(get<size_t>(value));
    } else if (value && end > kept.size()) {
      kept.assign(value, value + end);
    }
  }
}

} // namespace
} // namespace xe

using namespace xe;

ze_result_t zeGetMemProcAddrTable(ze_api_version_t version, ze_mem_dditable_t *table) {
  static const auto &real = intel<ze_mem_dditable_t>;
  const ze_result_t result = fill(__func__, version, table);
  table->pfnAllocDevice = [](auto context, auto options, size_t size, size_t alignment, auto device,
                             void **at) {
    return then(real.pfnAllocDevice(context, options, size, alignment, device, at),
                [&] { gpu.memory.add(*at, size, Memory::Device); });
  };
  table->pfnAllocHost = [](auto context, auto options, size_t size, size_t alignment, void **at) {
    return then(real.pfnAllocHost(context, options, size, alignment, at),
                [&] { gpu.memory.add(*at, size, Memory::Host); });
  };
  table->pfnAllocShared = [](auto context, auto options, auto host_options, size_t size,
                             size_t alignment, auto device, void **at) {
    return then(real.pfnAllocShared(context, options, host_options, size, alignment, device, at),
                [&] { gpu.memory.add(*at, size, Memory::Shared); });
  };
  table->pfnFree = [](auto context, void *at) {
    const auto lock = one_at_a_time();
    gpu.memory.remove(at);
    return real.pfnFree(context, at);
  };
  table->pfnFreeExt = [](auto context, auto options, void *at) {
    const auto lock = one_at_a_time();
    gpu.memory.remove(at);
    return real.pfnFreeExt(context, options, at);
  };
  return result;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t version, ze_context_dditable_t *table) {
  const ze_result_t result = fill(__func__, version, table);
  table->pfnMakeMemoryResident = kEnded;
  return result;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t version, ze_event_dditable_t *table) {
  const ze_result_t result = fill(__func__, version, table);
  table->pfnHostSynchronize = kEnded;
  table->pfnQueryStatus = kEnded;
  return result;
}

ze_result_t zeGetFenceProcAddrTable(ze_api_version_t version, ze_fence_dditable_t *table) {
  const ze_result_t result = fill(__func__, version, table);
  table->pfnHostSynchronize = kEnded;
  table->pfnQueryStatus = kEnded;
  return result;
}

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t version, ze_module_dditable_t *table) {
  static const auto &real = intel<ze_module_dditable_t>;
  const ze_result_t result = fill(__func__, version, table);
  table->pfnCreate = [](auto context, auto device, auto options, auto *module, auto build_log) {
    return then(real.pfnCreate(context, device, options, module, build_log),
                [&] { add_module(*module); });
  };
  return result;
}

ze_result_t zeGetKernelProcAddrTable(ze_api_version_t version, ze_kernel_dditable_t *table) {
  static const auto &real = intel<ze_kernel_dditable_t>;
  const ze_result_t result = fill(__func__, version, table);
  table->pfnCreate = [](auto module, auto options, auto *kernel) {
    return then(real.pfnCreate(module, options, kernel),
                [&] { gpu.kernels[*kernel] = {gpu.modules.at(module), options->pKernelName}; });
  };
  table->pfnSetArgumentValue = [](auto kernel, u32 index, size_t size, const void *value) {
    return then(real.pfnSetArgumentValue(kernel, index, size, value), [&] {
      std::vector<u8> &kept = gpu.kernels[kernel].arguments[index] = std::vector<u8>(size);
      if (value) std::memcpy(kept.data(), value, size);
    });
  };
  table->pfnSetGroupSize = [](auto kernel, u32 x, u32 y, u32 z) {
    return then(real.pfnSetGroupSize(kernel, x, y, z),
                [&] { gpu.kernels[kernel].group_size = {x, y, z}; });
  };
  table->pfnSetIndirectAccess = [](auto kernel, auto kinds) {
    return then(real.pfnSetIndirectAccess(kernel, kinds),
                [&] { gpu.kernels[kernel].resident_kinds = kinds; });
  };
  return result;
}

// `order` stands for the event that a command signals, and those that it waits for.
ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version,
                                          ze_command_list_dditable_t *table) {
  static const auto &real = intel<ze_command_list_dditable_t>;
  const ze_result_t result = fill(__func__, version, table);
  // Intel's driver gets a barrier instead. It might copy from memory of its own, which is empty.
  table->pfnAppendMemoryCopy = [](auto list, void *to, const void *from, size_t size,
                                  auto... order) {
    const auto lock = one_at_a_time();
    return then(real.pfnAppendBarrier(list, order...), [&] {
      std::memmove(gpu.memory.for_host(to, size), gpu.memory.for_host(from, size), size);
    });
  };
  table->pfnAppendMemoryFill = [](auto list, void *to, const void *pattern, size_t period,
                                  size_t size, auto... order) {
    const auto lock = one_at_a_time();
    return then(real.pfnAppendMemoryFill(list, to, pattern, period, size, order...), [&] {
      u8 *const bytes = gpu.memory.for_host(to, size);
      for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<const u8 *>(pattern)[i % period];
    });
  };
  table->pfnAppendLaunchKernel = [](auto list, auto kernel, auto groups, auto... order) {
    const auto lock = one_at_a_time();
    return then(real.pfnAppendLaunchKernel(list, kernel, groups, order...),
                [&] { run(gpu.kernels.at(kernel), *groups); });
  };
  table->pfnAppendLaunchKernelWithArguments = [](auto list, auto handle, auto groups, auto size,
                                                 void **values, auto... rest) {
    const auto lock = one_at_a_time();
    return then(
        real.pfnAppendLaunchKernelWithArguments(list, handle, groups, size, values, rest...), [&] {
          Kernel &kernel = gpu.kernels.at(handle);
          kernel.group_size = std::bit_cast<Extent>(size);
          set_arguments(kernel, values);
          run(kernel, groups);
        });
  };
  table->pfnHostSynchronize = kEnded;
  return result;
}
