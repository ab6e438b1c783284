find_package(CLI11 2.1 REQUIRED)

# The parts that have unit tests of their own.
add_library(fluister_cli_parts STATIC commands/anonymous_text.cc transcribe/job_queue.cc suggestions.cc text_table.cc timing_table.cc)
fluister_system_sources(fluister_cli_parts desktop.cc)
target_include_directories(fluister_cli_parts PUBLIC .)
target_link_libraries(fluister_cli_parts PUBLIC fluister_app_common PRIVATE fluister_engine)

# These files are built at -O1, because fully optimizing CLI11 and the JSON reports would take longer than compiling
# everything else. -O0 is no option: the linker could pick those unoptimized copies of the string and JSON templates for
# the whole program.
add_library(fluister_cli_commands OBJECT arguments.cc commands/bench_command.cc commands/device_commands.cc commands/device_report.cc commands/report_command.cc
            help.cc parser.cc commands/service_arguments.cc shared_flags.cc transcribe/status_log.cc transcribe/transcribe_arguments.cc)
fluister_target_flags(fluister_cli_commands -O1)
target_compile_definitions(fluister_cli_commands PUBLIC FLUISTER_VERSION="${PROJECT_VERSION}")
target_link_libraries(fluister_cli_commands PUBLIC fluister_cli_parts fluister_engine fluister_hub fluister_output
                      CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(fluister transcribe/console.cc downloads.cc transcribe/input_list.cc transcribe/inputs.cc transcribe/job.cc transcribe/job_report.cc commands/live_command.cc commands/live_files.cc main.cc
               commands/model_commands.cc commands/model_guide.cc model_loading.cc transcribe/other_tracks.cc transcribe/output_folder.cc
               transcribe/output_names.cc commands/serve_command.cc transcribe/transcribe_command.cc)
target_link_libraries(fluister PRIVATE fluister_cli_commands fluister_live fluister_server)
get_property(modules GLOBAL PROPERTY fluister_modules)
foreach(module IN LISTS modules)
  add_dependencies(fluister ${module})
endforeach()
