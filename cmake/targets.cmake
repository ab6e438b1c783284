# Settings that every target of the project shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# All code is also linked into shared libraries. Hidden visibility keeps it as fast there as in an executable.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# Headers account for most of the compile time, so targets use unity builds. A file with its own flags is compiled
# separately.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile files in batches; OFF rebuilds less after a small change")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "Files in a batch; 0 for all of a target")

find_package(Threads REQUIRED)
if(FLUISTER_DEVICES_ONLY AND CMAKE_CROSSCOMPILING)
  # The build machine's fmt headers work for any target. fmt's functions are instantiated once, by taking their
  # addresses in one file. Compiling them header-only in every file would take longer than compiling fluister's own
  # code.
  find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
  file(CONFIGURE OUTPUT fmt_functions.cc CONTENT [[
#define FMT_HEADER_ONLY
#include <fmt/format.h>
std::string (*fmt_format)(fmt::string_view, fmt::format_args) = fmt::vformat;
auto* fmt_error = fmt::detail::throw_format_error;
bool (*fmt_printable)(std::uint32_t) = fmt::detail::is_printable;
]])
  add_library(fmt_functions STATIC ${PROJECT_BINARY_DIR}/fmt_functions.cc)
  target_include_directories(fmt_functions INTERFACE ${FMT_INCLUDE_DIR})
  add_library(fmt::fmt ALIAS fmt_functions)
else()
  find_package(fmt 9 REQUIRED)
  # Without this macro, newer versions of fmt leave fmt::format out of fmt/core.h.
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()

# Makes `target` treat narrow paths as UTF-8 on Windows. Use it for targets that have no manifest to set the code page.
function(fluister_read_paths_as_utf8 target)
  if(WIN32)
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/base/windows/utf8_paths.cc)
  endif()
endfunction()

# Defines the static library fluister_NAME, for one folder under src/.
function(fluister_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(fluister_${name} STATIC ${arg_SOURCES})
  target_include_directories(fluister_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fluister_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Adds platform-specific sources to `target`. On Windows they come from windows/. Elsewhere each comes from posix/ if it
# exists there, and otherwise from linux/ or macos/.
function(fluister_system_sources target)
  foreach(name IN LISTS ARGN)
    if(WIN32)
      set(source windows/${name})
      # The macros of windows.h must not reach other files.
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    elseif(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/posix/${name})
      set(source posix/${name})
    elseif(APPLE)
      set(source macos/${name})
    else()
      set(source linux/${name})
    endif()
    target_sources(${target} PRIVATE ${source})
  endforeach()
endfunction()

# Defines the plug-in fluister-NAME.so or .dll, next to the program. It is loaded only when a device needs it.
function(fluister_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(fluister_${name} MODULE ${arg_SOURCES})
  # install.cmake reads this list before the tests add their own modules, so those are not installed.
  set_property(GLOBAL APPEND PROPERTY fluister_modules fluister_${name})
  fluister_read_paths_as_utf8(fluister_${name})
  target_include_directories(fluister_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(fluister_${name} PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
  target_link_libraries(fluister_${name} PRIVATE ${arg_LIBRARIES})
  if(MINGW)
    set(entry ${PROJECT_SOURCE_DIR}/src/backends/windows/module_entry.cc)
    target_sources(fluister_${name} PRIVATE ${entry})
    set_source_files_properties(${entry} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_link_options(fluister_${name} PRIVATE LINKER:--entry,fluister_module_entry)
  endif()
  set_target_properties(fluister_${name} PROPERTIES
    OUTPUT_NAME fluister-${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endfunction()
