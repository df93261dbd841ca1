# Debian's cross compiler, with oneTBB and Python from the ARM packages that build.sh unpacks.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CXX_FLAGS_INIT "-idirafter $ENV{QEMU_LD_PREFIX}/usr/include")
set(CMAKE_LIBRARY_PATH "$ENV{QEMU_LD_PREFIX}/usr/lib/aarch64-linux-gnu")
