# Cross-compiles for 64-bit Windows with MinGW.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)

set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)
# Link libgomp statically. CMake's own search would find the DLL.
set(OpenMP_gomp_LIBRARY gomp CACHE STRING "")

if(NOT FLUISTER_PLATFORM)
  set(FLUISTER_PLATFORM windows)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/own_libraries.cmake)
