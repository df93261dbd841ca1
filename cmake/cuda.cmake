# Sub-group reductions need compute capability 8.0. Later GPUs compile 9.0's PTX when they load it.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
enable_language(CUDA)
# The module is linked by the C++ compiler, which cannot use the C library of another sysroot.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/sysroot/")
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

add_planner(cuda nvidia)
add_library(cuda_settings INTERFACE)
target_link_libraries(cuda_settings INTERFACE cuda_policy)
target_compile_options(cuda_settings INTERFACE --expt-relaxed-constexpr --fmad=false)

Python_add_library(_cuda MODULE WITH_SOABI src_cpp/backends/cuda/module.cu)
add_strategies(cuda src_cpp/backends/cuda/strategy.cu launch.hpp cuda_settings)
target_link_libraries(_cuda PRIVATE ${cuda_strategies} cuda_planner pybind11::module cuda_settings)
set_target_properties(_cuda PROPERTIES INSTALL_RPATH "$ORIGIN/../../..")
install(TARGETS _cuda DESTINATION array_select)
