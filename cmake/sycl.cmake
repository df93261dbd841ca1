# array_select._sycl and its launchers. src_cpp/backends/sycl/launch.hpp says how they fit together.

# An image for each kernel: a call compiles only what it launches, and only the kernels that
# interpolate in float64 need that aspect. The launcher passes its argument whether used or not.
set(sycl_flags -fsycl -fsycl-device-code-split=per_kernel -fno-sycl-instrument-device-code
  -fno-sycl-dead-args-optimization)
if(ARRAY_SELECT_SANITIZER)
  list(APPEND sycl_flags -Xarch_device -fsanitize=${ARRAY_SELECT_SANITIZER})
endif()

# Gives `target` the kernels of the object libraries that follow, as SPIR-V. Their host code is
# dropped. The images stay in images/ of the build folder, for tools such as ocloc.
function(embed_images target)
  foreach(library ${ARGN})
    target_compile_options(${library} PRIVATE ${sycl_flags} -fno-sycl-id-queries-fit-in-int -Wno-pass-failed)
    target_link_libraries(${library} PRIVATE host_policy)
    set(folder "${CMAKE_BINARY_DIR}/images/${library}")
    add_custom_command(OUTPUT "${folder}.o" DEPENDS ${library} $<TARGET_OBJECTS:${library}> VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND "${CMAKE_CXX_COMPILER}" ${sycl_flags} -O3 -fp-model=precise -fsycl-link
              "-save-offload-code=${folder}/" $<TARGET_OBJECTS:${library}> -o "${folder}.o")
    list(APPEND folders "${folder}")
  endforeach()
  list(TRANSFORM folders APPEND .o OUTPUT_VARIABLE linked)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_images.py")
  add_custom_command(OUTPUT images/${target}.cpp DEPENDS "${script}" ${linked} VERBATIM
    COMMAND "${Python_EXECUTABLE}" "${script}" images/${target}.cpp ${folders})
  target_sources(${target} PRIVATE "${CMAKE_BINARY_DIR}/images/${target}.cpp")
endfunction()

Python_add_library(_sycl MODULE WITH_SOABI src_cpp/backends/sycl/module.cpp)
add_strategies(sycl src_cpp/backends/sycl/strategy.cpp launch.hpp host_policy)
add_strategies(kernels src_cpp/backends/sycl/images.cpp launch.hpp host_policy)
# The compiler does not report this header, since only its pass for the device reads it.
set_source_files_properties(src_cpp/backends/sycl/images.cpp PROPERTIES
  OBJECT_DEPENDS "${PROJECT_SOURCE_DIR}/src_cpp/backends/sycl/entry_points.hpp")
embed_images(_sycl ${kernels_strategies})
target_link_libraries(_sycl PRIVATE ${sycl_strategies} host_planner pybind11::module ${CMAKE_DL_LIBS})
target_link_options(_sycl PRIVATE -s)
install(TARGETS _sycl DESTINATION array_select)

# A launcher for libsycl.so.`version` in `prefix`. It has no run path, since it is loaded only
# after dpctl has loaded that library.
function(add_launcher version prefix)
  add_library(launcher${version} MODULE src_cpp/backends/sycl/launcher.cpp)
  # Not as system headers: the compiler's own would then come first.
  target_compile_options(launcher${version} PRIVATE "-I${prefix}/include" --system-header-prefix=sycl/)
  target_compile_definitions(launcher${version} PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
  target_link_libraries(launcher${version} PRIVATE "${prefix}/lib/libsycl.so.${version}")
  target_link_options(launcher${version} PRIVATE -s)
  set_target_properties(launcher${version} PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
  install(TARGETS launcher${version} DESTINATION array_select/_libs)
endfunction()

file(REAL_PATH "${CMAKE_CXX_COMPILER}" compiler)
cmake_path(SET compiler_prefix NORMALIZE "${compiler}/../..")
add_launcher(8 "${compiler_prefix}")
if(SYCL_2026_PREFIX)
  add_launcher(9 "${SYCL_2026_PREFIX}")
else()
  message(WARNING "There is no 2026 SYCL runtime to build against, so this build serves dpctl 0.21 only.")
endif()

if(ARRAY_SELECT_SANITIZER)
  add_library(planted_kernel OBJECT tests/robustness/sanitizers/planted_image.cpp)
  add_executable(planted tests/robustness/sanitizers/planted.cpp src_cpp/backends/sycl/launcher.cpp)
  embed_images(planted planted_kernel)
  target_compile_options(planted PRIVATE "-I${compiler_prefix}/include" --system-header-prefix=sycl/)
  target_compile_definitions(planted PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
  target_link_libraries(planted PRIVATE host_policy "${compiler_prefix}/lib/libsycl.so.8" -pthread ${CMAKE_DL_LIBS})
endif()
