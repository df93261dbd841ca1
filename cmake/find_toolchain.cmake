# Sets LIBRARY_PREFIX, and for the SYCL back end CMAKE_CXX_COMPILER and SYCL_2026_PREFIX.
# It runs before any language is enabled.
function(find_in_toolchain variable what)
  if(NOT ARRAY_SELECT_FETCH)
    set(no_fetch --no-fetch)
  endif()
  execute_process(
    COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/toolchain.py" ${what} ${no_fetch}
    OUTPUT_VARIABLE found COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${found}" PARENT_SCOPE)
endfunction()

set(LIBRARY_PREFIX "${ARRAY_SELECT_LIBRARIES}")
if(NOT LIBRARY_PREFIX)
  find_in_toolchain(LIBRARY_PREFIX libraries)
endif()

if(with_sycl)
  find_in_toolchain(compiler compiler)
  list(GET compiler 0 CMAKE_CXX_COMPILER)
  list(GET compiler 1 CMAKE_CXX_FLAGS_INIT)
  list(GET compiler 2 CMAKE_MODULE_LINKER_FLAGS_INIT)

  set(SYCL_2026_PREFIX "${ARRAY_SELECT_SYCL_2026}")
  if(NOT SYCL_2026_PREFIX)
    find_in_toolchain(SYCL_2026_PREFIX sycl_2026)
  endif()
endif()
