# Like windows.cmake, but with the reduced libraries of scripts/compile-windows.
set(FLUISTER_PLATFORM windows-check)
include(${CMAKE_CURRENT_LIST_DIR}/windows.cmake)

# GNU's linker and archiver take about a minute for each unoptimized program or library, and LLVM's under a second.
find_program(CMAKE_AR llvm-ar-14 REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib-14 REQUIRED)
set(CMAKE_CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_LIST_DIR}/link-with-lld)
