execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import importlib.util as u; print(u.find_spec('dpctl').submodule_search_locations[0], end='')"
  OUTPUT_VARIABLE dpctl_directory COMMAND_ERROR_IS_FATAL ANY)

# Host code reuses buffers as keys, packed entries and results in turn.
add_library(host_settings INTERFACE)
target_include_directories(host_settings SYSTEM INTERFACE "${LIBRARY_PREFIX}/include")
target_compile_options(host_settings INTERFACE -fno-strict-aliasing)

# An image for each kernel: a call compiles only what it launches, and only the kernels that
# interpolate in float64 need that aspect.
set(sycl_flags -fsycl -fsycl-device-code-split=per_kernel -fno-sycl-instrument-device-code)
if(ARRAY_SELECT_SANITIZER)
  list(APPEND sycl_flags "SHELL:-Xarch_device -fsanitize=${ARRAY_SELECT_SANITIZER}")
endif()
add_library(sycl_settings INTERFACE)
target_compile_options(sycl_settings INTERFACE ${sycl_flags} -fno-sycl-id-queries-fit-in-int -Wno-pass-failed)

Python_add_library(_sycl MODULE WITH_SOABI src_cpp/sycl/module.cpp)
add_instances(_sycl sycl src_cpp/sycl/instances.cpp sycl_settings)
add_instances(_sycl host src_cpp/host/instances.cpp host_settings)
target_include_directories(_sycl SYSTEM PRIVATE "${dpctl_directory}/include")
target_link_options(_sycl PRIVATE ${sycl_flags} -fp-model=precise -fsycl-max-parallel-link-jobs=2 -s)

set(highway "${LIBRARY_PREFIX}/lib/libhwy.so.1" "${LIBRARY_PREFIX}/lib/libhwy_contrib.so.1")
target_link_libraries(_sycl PRIVATE
  planner pybind11::module sycl_settings host_settings ${highway} "${LIBRARY_PREFIX}/lib/libtbb.so.12")

# Highway is bundled. pip puts the SYCL runtime and oneTBB in the environment's lib/.
set_target_properties(_sycl PROPERTIES INSTALL_RPATH "$ORIGIN/_libs;$ORIGIN/../../.." BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS _sycl DESTINATION array_select)
foreach(library ${highway})
  file(REAL_PATH "${library}" file)
  cmake_path(GET library FILENAME soname)
  install(FILES "${file}" DESTINATION array_select/_libs RENAME "${soname}")
endforeach()

if(ARRAY_SELECT_SANITIZER)
  add_executable(planted tests/sanitizers/planted.cpp)
  target_link_libraries(planted PRIVATE sycl_settings)
  target_link_options(planted PRIVATE ${sycl_flags})
endif()
