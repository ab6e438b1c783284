# The project writes compiler flags in GCC's syntax. This file translates them for other compilers.

if(MSVC AND CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  set(FLUISTER_IS_CL ON)
endif()

function(fluister_translate_flags result)
  set(flags "")
  # cl accepts any intrinsic without a flag, but defines no feature macro for VNNI, so those macros are defined here.
  set(for_cl -O0=/Od -O1=/O1 -O3=/O2 -mavx2=/arch:AVX2 -mavxvnni=/D__AVXVNNI__ -mavx512f=/arch:AVX512
             -mavx512vnni=/D__AVX512VNNI__)
  foreach(flag IN LISTS ARGN)
    if(FLUISTER_IS_CL)
      set(matches ${for_cl})
      list(FILTER matches INCLUDE REGEX "^${flag}=")
      list(TRANSFORM matches REPLACE "^.*=" "")
      list(APPEND flags ${matches})
    elseif(MSVC)
      list(APPEND flags /clang:${flag})
    else()
      list(APPEND flags ${flag})
    endif()
  endforeach()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

function(fluister_target_flags target)
  fluister_translate_flags(flags ${ARGN})
  target_compile_options(${target} PRIVATE ${flags})
endfunction()

# Sets flags for one source file, and excludes that file from the unity build.
function(fluister_source_flags source)
  fluister_translate_flags(flags ${ARGN})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${flags}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Enables `#pragma omp simd` in `source` without linking an OpenMP runtime. Clang's warning about loops that it did not
# vectorize is turned off, because sanitizers prevent vectorization.
function(fluister_simd_loops source)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    set(quiet -Wno-pass-failed)
  endif()
  fluister_source_flags(${source} -fopenmp-simd -fno-trapping-math ${quiet} ${ARGN})
endfunction()

if(MSVC)
  add_compile_options(/W3 /utf-8 /bigobj /permissive-)
  # The code uses narrowing conversions on purpose.
  add_compile_options(/wd4244 /wd4267 /wd4305)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  # Designated initializers leave fields to their defaults on purpose.
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
  # In a unity build, GCC treats the included source files as headers and warns about their anonymous namespaces.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

if(WIN32)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
endif()

if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC spills AVX registers with aligned moves, but on Windows cannot align the stack for them.
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-Wa,-muse-unaligned-vector-move FLUISTER_HAS_UNALIGNED_MOVES)
  if(NOT FLUISTER_HAS_UNALIGNED_MOVES)
    message(FATAL_ERROR "The AVX kernels would crash with this assembler. Update binutils to 2.38 or later.")
  endif()
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-muse-unaligned-vector-move>)

  # Up to GCC 12.2, Debian 12's, std::filesystem::path writes UTF-8 but reads Latin-1. This applies the fix from later
  # versions to a copy of the header.
  find_file(path_header bits/fs_path.h HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED NO_CACHE
            NO_CMAKE_FIND_ROOT_PATH)
  file(READ ${path_header} text)
  string(REPLACE "_UCvt : std::codecvt<wchar_t, char, std::mbstate_t>" "_UCvt : std::codecvt_utf8_utf16<wchar_t>"
         corrected "${text}")
  if(NOT corrected STREQUAL text)
    file(CONFIGURE OUTPUT utf8_paths/bits/fs_path.h CONTENT "@corrected@" @ONLY)
    include_directories(BEFORE SYSTEM ${PROJECT_BINARY_DIR}/utf8_paths)
  endif()
endif()

if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "This compiler targets a 32-bit system, but fluister's kernels and models need 64 bits. "
                      "Use a 64-bit compiler, such as the one in the x64 Native Tools prompt.")
endif()

# Default to Release, because CMake does not optimize without a build type.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# On Windows, CMAKE_SYSTEM_PROCESSOR describes the build machine, not the compiler's target, so it is checked last.
string(TOLOWER "${CMAKE_CXX_COMPILER_ARCHITECTURE_ID};${CMAKE_OSX_ARCHITECTURES};${CMAKE_SYSTEM_PROCESSOR}" processor)
string(REGEX MATCH "[^;]+" processor "${processor}")
if(processor MATCHES "^(x86_64|amd64|x64)$")
  set(FLUISTER_PROCESSOR x86_64)
elseif(processor MATCHES "^(aarch64|arm64)$")
  set(FLUISTER_PROCESSOR arm64)
else()
  set(FLUISTER_PROCESSOR ${processor})
endif()
