# Sets CMAKE_CXX_COMPILER and LIBRARY_PREFIX. It runs before any language is enabled.
set(arguments "--libraries=${ARRAY_SELECT_LIBRARIES}")
if(NOT ARRAY_SELECT_FETCH)
  list(APPEND arguments --no-fetch)
endif()
execute_process(
  COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/toolchain.py" ${arguments}
  OUTPUT_VARIABLE found COMMAND_ERROR_IS_FATAL ANY)
list(GET found 0 CMAKE_CXX_COMPILER)
list(GET found 1 LIBRARY_PREFIX)
list(GET found 2 CMAKE_CXX_FLAGS_INIT)
