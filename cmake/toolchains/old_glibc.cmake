# conda-forge's GCC with glibc 2.28, as scripts/setup.sh installs it.
set(CMAKE_SYSTEM_NAME Linux)
set(triple ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/compilers/${FLUISTER_PLATFORM})
set(CMAKE_C_COMPILER ${tools}/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${tools}/bin/${triple}-g++)

# conda's own specs would have the program search the compiler's folder. FFmpeg names libatomic, and uses none of it.
# libgcc stays shared: an exception cannot pass between two copies of its unwinder, and glibc loads the system's.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-specs=builtin.specs -Wl,--as-needed -static-libstdc++")
set(CMAKE_MODULE_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT} -Wl,--exclude-libs,ALL")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${CMAKE_MODULE_LINKER_FLAGS_INIT}")

include(${CMAKE_CURRENT_LIST_DIR}/own_libraries.cmake)
