cmake_minimum_required(VERSION 3.26)
project(array_select LANGUAGES NONE)

set(ARRAY_SELECT_BACKENDS "" CACHE STRING "host, sycl or cuda, or several with commas between")
option(ARRAY_SELECT_FETCH "Fetch a missing compiler or library from conda-forge" ON)
set(ARRAY_SELECT_LIBRARIES "" CACHE PATH "A prefix with Highway and oneTBB, instead of fetching them")
set(ARRAY_SELECT_SYCL_2026 "" CACHE PATH "A prefix with the 2026 SYCL runtime, instead of pip's")
set(ARRAY_SELECT_POLICY "" CACHE STRING "For tests: intel or nvidia, in place of each back end's own kernel shapes")
set(ARRAY_SELECT_SANITIZER "" CACHE STRING "A sanitizer for the SYCL kernels, such as address")
set(ARRAY_SELECT_HOST_SANITIZERS "" CACHE STRING "Sanitizers for the host module, such as address,undefined")

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "array_select needs Linux, on x86-64 or 64-bit ARM.")
endif()
string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" x86_64 on_x86)
if(NOT ARRAY_SELECT_BACKENDS AND on_x86)
  set(ARRAY_SELECT_BACKENDS sycl)
elseif(NOT ARRAY_SELECT_BACKENDS)
  set(ARRAY_SELECT_BACKENDS host)
endif()
if(NOT ARRAY_SELECT_BACKENDS MATCHES "^(host|sycl|cuda)(,(host|sycl|cuda))*$")
  message(FATAL_ERROR "ARRAY_SELECT_BACKENDS must be host, sycl, cuda, host,cuda or sycl,cuda, not '${ARRAY_SELECT_BACKENDS}'.")
endif()
if(NOT ARRAY_SELECT_POLICY MATCHES "^(|intel|nvidia)$")
  message(FATAL_ERROR "ARRAY_SELECT_POLICY must be intel or nvidia, not '${ARRAY_SELECT_POLICY}'.")
endif()
# The SYCL back end plans with the host module, and runs its code on CPU queues.
string(REGEX MATCH "host|sycl" with_host "${ARRAY_SELECT_BACKENDS}")
string(REGEX MATCH "sycl" with_sycl "${ARRAY_SELECT_BACKENDS}")
string(REGEX MATCH "cuda" with_cuda "${ARRAY_SELECT_BACKENDS}")
if(with_sycl AND NOT on_x86)
  message(FATAL_ERROR "The SYCL back end needs x86-64, as Intel's compiler does. Set ARRAY_SELECT_BACKENDS=host.")
endif()

if(with_host)
  include(cmake/find_toolchain.cmake)
endif()
enable_language(CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
include_directories(src_cpp)

# Results are the same on every device only if no operation is fused and no subnormal flushed.
add_compile_options(
  "$<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise;-Wno-overriding-option;-Wno-deprecated-declarations>"
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-Wall;-Wno-unknown-pragmas>")
# Intel's support libraries are linked in, so that no module needs one release of them.
add_link_options("$<$<LINK_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise;-static-intel>")

if(ARRAY_SELECT_HOST_SANITIZERS)
  # To watch the scope of each temporary in the median filter's networks, GCC takes over ten minutes.
  add_compile_options(-fsanitize=${ARRAY_SELECT_HOST_SANITIZERS} -fno-sanitize-recover=all
    -fno-sanitize-address-use-after-scope -O1 -g1)
  add_link_options(-fsanitize=${ARRAY_SELECT_HOST_SANITIZERS})
endif()

# A module's planner and its kernels must have one policy; see src_cpp/core/policy.hpp. This adds
# the libraries `name`_policy, for all of them, and `name`_planner.
function(add_planner name policy)
  if(ARRAY_SELECT_POLICY)
    set(policy ${ARRAY_SELECT_POLICY})
  endif()
  add_library(${name}_policy INTERFACE)
  target_compile_definitions(${name}_policy INTERFACE SEL_POLICY=${policy})
  add_library(${name}_planner OBJECT
    src_cpp/core/layout.cpp src_cpp/planner/planner.cpp src_cpp/bindings/bindings.cpp)
  target_link_libraries(${name}_planner PUBLIC ${name}_policy PRIVATE pybind11::module)
endfunction()

# A strategy is a folder of src_cpp/algorithms with a `file`, and its plan.hpp opens its namespace.
# This compiles `source` once for each, so that an edit to a strategy rebuilds only that one. It sets
# `name`_strategies to the object libraries, which get the settings of `settings`.
function(add_strategies name source file settings)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src_cpp" src_cpp/algorithms/${file})
  foreach(path ${found})
    cmake_path(REPLACE_FILENAME path plan.hpp OUTPUT_VARIABLE plan)
    file(STRINGS src_cpp/${plan} opening REGEX "^namespace sel::")
    string(REGEX REPLACE "^namespace sel::([a-z_]+) {$" "\\1" strategy "${opening}")
    add_library(${name}_${strategy} OBJECT ${source})
    target_compile_definitions(${name}_${strategy} PRIVATE SEL_SOURCE="${path}" SEL_STRATEGY=sel::${strategy}::Strategy)
    target_link_libraries(${name}_${strategy} PRIVATE ${settings})
    list(APPEND libraries ${name}_${strategy})
  endforeach()
  set(${name}_strategies ${libraries} PARENT_SCOPE)
endfunction()

Python_add_library(_replay MODULE WITH_SOABI src_cpp/replay/module.cpp)
target_link_libraries(_replay PRIVATE pybind11::module)
install(TARGETS _replay DESTINATION array_select)

file(GLOB api CONFIGURE_DEPENDS array_select/_api/*.py)
foreach(module __init__ ragged)
  set(source "${PROJECT_SOURCE_DIR}/array_select/${module}.py")
  add_custom_command(OUTPUT ${module}.pyi DEPENDS cmake/stub.py "${source}" ${api} VERBATIM
    COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/cmake/stub.py" "${source}" ${module}.pyi)
  add_custom_target(stub_of_${module} ALL DEPENDS ${module}.pyi)
  install(FILES "${CMAKE_BINARY_DIR}/${module}.pyi" DESTINATION array_select)
endforeach()

if(with_host)
  include(cmake/host.cmake)
endif()
if(with_sycl)
  include(cmake/sycl.cmake)
endif()
if(with_cuda)
  include(cmake/cuda.cmake)
endif()
