find_package(CLI11 2.1 REQUIRED)
# libc++ before 20 has no from_chars for floats.
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

# The parts that are also tested apart from the program.
add_library(fluister_cli_parts STATIC device_line.cc flag_values.cc job_queue.cc progress.cc summary.cc text_table.cc
            timing_table.cc)
fluister_system_sources(fluister_cli_parts desktop.cc this_process.cc)
target_include_directories(fluister_cli_parts SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
target_include_directories(fluister_cli_parts PUBLIC . .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fluister_cli_parts PUBLIC fmt::fmt Threads::Threads PRIVATE fluister_engine)
if(WIN32)
  # For each program, once. Microsoft's linker makes the resource itself.
  set(manifest ${CMAKE_CURRENT_SOURCE_DIR}/windows/program.$<IF:$<BOOL:${MSVC}>,manifest,rc>)
  target_sources(fluister_cli_parts INTERFACE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${manifest}>)
endif()

# Fully optimizing CLI11 and the reports would take longer than compiling all the rest. But nothing that ships is built
# at -O0: the linker would keep that copy of the strings' and the JSON parser's code for the whole program.
add_library(fluister_cli_commands OBJECT arguments.cc bench_command.cc device_commands.cc device_report.cc parser.cc
            service_arguments.cc shared_flags.cc status_log.cc transcribe_arguments.cc)
fluister_target_flags(fluister_cli_commands -O1)
target_compile_definitions(fluister_cli_commands PUBLIC FLUISTER_VERSION="${PROJECT_VERSION}")
target_link_libraries(fluister_cli_commands PUBLIC fluister_cli_parts fluister_engine fluister_hub fluister_output
                      CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(fluister console.cc downloads.cc input_list.cc inputs.cc job.cc job_report.cc live_command.cc main.cc
               model_commands.cc model_loading.cc output_folder.cc serve_command.cc transcribe_command.cc)
target_link_libraries(fluister PRIVATE fluister_cli_commands fluister_live fluister_server)
foreach(module onednn openblas ruy)
  if(TARGET fluister_${module})
    add_dependencies(fluister fluister_${module})
  endif()
endforeach()
