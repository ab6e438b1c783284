# Like windows.cmake, but with the reduced libraries of scripts/compile-windows.
set(FLUISTER_PLATFORM windows-check)
include(${CMAKE_CURRENT_LIST_DIR}/windows.cmake)

# GNU's linker and archiver take over a minute for each unoptimized program or library.
find_program(CMAKE_AR llvm-ar-14 REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib-14 REQUIRED)
file(REAL_PATH ${CMAKE_AR} archiver)
cmake_path(GET archiver PARENT_PATH llvm_tools)
foreach(kind EXE MODULE SHARED)
  string(APPEND CMAKE_${kind}_LINKER_FLAGS_INIT " -B${llvm_tools} -fuse-ld=lld")
endforeach()
