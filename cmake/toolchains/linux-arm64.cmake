set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(FLUISTER_PLATFORM linux-arm64)
include(${CMAKE_CURRENT_LIST_DIR}/old_glibc.cmake)
