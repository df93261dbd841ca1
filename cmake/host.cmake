# array_select._host: the planner and the SIMD strategies, as plain C++ for GCC, Clang or icpx.

add_planner(host intel) # it also plans for the SYCL kernels

# Host code reuses buffers as keys, packed entries and results in turn. GCC vectorises the
# interpolation only if comparing floats cannot trap, which Clang assumes anyway. A square root
# is vectorised only if it need not set errno.
add_library(host_settings INTERFACE)
target_link_libraries(host_settings INTERFACE host_policy)
target_include_directories(host_settings SYSTEM INTERFACE "${LIBRARY_PREFIX}/include")
target_compile_options(host_settings INTERFACE -fno-strict-aliasing -fno-math-errno
  $<$<CXX_COMPILER_ID:GNU>:-fno-trapping-math>)

# With AVX-512, icpx vectorises strided copies and histograms with gathers and scatters, which are
# slower than the plain loops.
target_compile_options(host_settings INTERFACE "$<$<CXX_COMPILER_ID:IntelLLVM>:-mno-gather;-mno-scatter>")

Python_add_library(_host MODULE WITH_SOABI src_cpp/backends/host/module.cpp src_cpp/primitives/cpu/threads.cpp)
add_strategies(simd src_cpp/backends/host/strategy.cpp run-inl.hpp host_settings)

# This strategy would take over a minute on one core, so a second unit takes half of the key types.
get_target_property(definitions simd_host_statistics COMPILE_DEFINITIONS)
add_library(simd_host_statistics_2 OBJECT src_cpp/backends/host/strategy.cpp)
target_link_libraries(simd_host_statistics_2 PRIVATE host_settings)
target_compile_definitions(simd_host_statistics_2 PRIVATE ${definitions} SEL_HALF=2)
target_compile_definitions(simd_host_statistics PRIVATE SEL_HALF=1)
list(APPEND simd_strategies simd_host_statistics_2)

target_compile_definitions(_host PRIVATE
  SEL_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

set(highway "${LIBRARY_PREFIX}/lib/libhwy.so.1" "${LIBRARY_PREFIX}/lib/libhwy_contrib.so.1")
find_library(TBB tbb HINTS "${LIBRARY_PREFIX}/lib" NO_CACHE)
if(NOT TBB)
  message(FATAL_ERROR "oneTBB was not found. Install it with its headers, such as Debian's libtbb-dev.")
endif()
target_link_libraries(_host PRIVATE ${simd_strategies} host_planner pybind11::module host_settings ${highway} "${TBB}")
if(NOT ARRAY_SELECT_HOST_SANITIZERS)
  target_link_options(_host PRIVATE -s)
endif()

# pip and conda put oneTBB in the environment's lib/.
set_target_properties(_host PROPERTIES INSTALL_RPATH "$ORIGIN/_libs;$ORIGIN/../../.." BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS _host DESTINATION array_select)

# Highway is bundled, under names of our own. conda-forge's needs GCC 12's libgcc, which many systems
# lack, so the libgcc beside it goes along.
file(GLOB libgcc "${LIBRARY_PREFIX}/lib/libgcc_s.so.1")
find_program(PATCHELF patchelf REQUIRED NO_CACHE) # pip gives each build a new one
add_custom_command(TARGET _host POST_BUILD VERBATIM
  COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/bundle.py" "${PATCHELF}"
          $<TARGET_FILE:_host> "${CMAKE_BINARY_DIR}/bundled" ${highway} --dependencies ${libgcc})
install(DIRECTORY "${CMAKE_BINARY_DIR}/bundled/" DESTINATION array_select/_libs)
