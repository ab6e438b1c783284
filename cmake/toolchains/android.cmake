# Cross-compiles with the NDK in ANDROID_NDK_ROOT. The minimum is Android 9, the first version with posix_spawn.
set(ANDROID_ABI arm64-v8a)
set(ANDROID_PLATFORM android-28)
set(ANDROID_STL c++_static)
include($ENV{ANDROID_NDK_ROOT}/build/cmake/android.toolchain.cmake)

set(FLUISTER_PLATFORM android)
include(${CMAKE_CURRENT_LIST_DIR}/own_libraries.cmake)
