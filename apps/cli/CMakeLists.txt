find_package(CLI11 2.1 REQUIRED)

# The parts that are also tested apart from the program.
add_library(fluister_cli_parts STATIC transcribe/job_queue.cc text_table.cc timing_table.cc)
fluister_system_sources(fluister_cli_parts desktop.cc)
target_include_directories(fluister_cli_parts PUBLIC .)
target_link_libraries(fluister_cli_parts PUBLIC fluister_app_common PRIVATE fluister_engine)

# Fully optimizing CLI11 and the reports would take longer than compiling all the rest. But nothing that ships is built
# at -O0: the linker would keep that copy of the strings' and the JSON parser's code for the whole program.
add_library(fluister_cli_commands OBJECT arguments.cc commands/bench_command.cc commands/device_commands.cc commands/device_report.cc parser.cc
            commands/service_arguments.cc shared_flags.cc transcribe/status_log.cc transcribe/transcribe_arguments.cc)
fluister_target_flags(fluister_cli_commands -O1)
target_compile_definitions(fluister_cli_commands PUBLIC FLUISTER_VERSION="${PROJECT_VERSION}")
target_link_libraries(fluister_cli_commands PUBLIC fluister_cli_parts fluister_engine fluister_hub fluister_output
                      CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(fluister transcribe/console.cc downloads.cc transcribe/input_list.cc transcribe/inputs.cc transcribe/job.cc transcribe/job_report.cc commands/live_command.cc main.cc
               commands/model_commands.cc model_loading.cc transcribe/other_tracks.cc transcribe/output_folder.cc transcribe/output_names.cc commands/serve_command.cc
               transcribe/transcribe_command.cc)
target_link_libraries(fluister PRIVATE fluister_cli_commands fluister_live fluister_server)
get_property(modules GLOBAL PROPERTY fluister_modules)
foreach(module IN LISTS modules)
  add_dependencies(fluister ${module})
endforeach()
