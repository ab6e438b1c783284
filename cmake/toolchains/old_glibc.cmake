# conda-forge's GCC with glibc 2.28, as scripts/setup.sh installs it.
set(CMAKE_SYSTEM_NAME Linux)
set(triple ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/compilers/${FLUISTER_PLATFORM})
set(CMAKE_C_COMPILER ${tools}/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${tools}/bin/${triple}-g++)

# -specs avoids conda's own specs, which add the compiler's folder to the RPATH. --as-needed drops libatomic, which
# FFmpeg lists but does not use. libgcc is linked dynamically, because glibc loads the system's copy and an exception
# cannot cross two copies of the unwinder.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-specs=builtin.specs -Wl,--as-needed -static-libstdc++")
set(CMAKE_MODULE_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT} -Wl,--exclude-libs,ALL")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${CMAKE_MODULE_LINKER_FLAGS_INIT}")

include(${CMAKE_CURRENT_LIST_DIR}/own_libraries.cmake)
