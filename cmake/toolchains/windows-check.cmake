# Like windows.cmake, but with the reduced libraries of scripts/compile-windows.
set(FLUISTER_PLATFORM windows-check)
include(${CMAKE_CURRENT_LIST_DIR}/windows.cmake)
