# libc++ before 20 has no from_chars for floats.
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

add_library(fluister_app_common STATIC device_line.cc flag_values.cc progress.cc summary.cc)
fluister_system_sources(fluister_app_common this_process.cc)
target_include_directories(fluister_app_common SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
target_include_directories(fluister_app_common PUBLIC . .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fluister_app_common PUBLIC fmt::fmt Threads::Threads PRIVATE fluister_engine fluister_output)
if(WIN32)
  # For each program, once. Microsoft's linker makes the resource itself.
  set(manifest ${CMAKE_CURRENT_SOURCE_DIR}/windows/program.$<IF:$<BOOL:${MSVC}>,manifest,rc>)
  target_sources(fluister_app_common INTERFACE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${manifest}>)
endif()
