find_package(CLI11 2.1 REQUIRED)

# The parts that are also tested apart from the program.
add_library(fluister_cli_parts STATIC flag_values.cc job_queue.cc process.cc progress.cc summary.cc text_table.cc
            timing_table.cc)
target_include_directories(fluister_cli_parts PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fluister_cli_parts PUBLIC fmt::fmt Threads::Threads)

add_executable(fluister arguments.cc bench_command.cc console.cc device_commands.cc device_report.cc downloads.cc
               input_list.cc inputs.cc job.cc job_report.cc main.cc model_commands.cc model_loading.cc output_folder.cc
               parser.cc shared_flags.cc status_log.cc transcribe_arguments.cc transcribe_command.cc)
target_compile_definitions(fluister PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
target_link_libraries(fluister PRIVATE fluister_cli_parts fluister_engine fluister_hub fluister_output CLI11::CLI11
                      nlohmann_json::nlohmann_json)
# Optimizing CLI11 and the reports would take longer than compiling all the rest, and gain nothing.
set_source_files_properties(arguments.cc bench_command.cc device_commands.cc device_report.cc parser.cc
                            shared_flags.cc status_log.cc transcribe_arguments.cc PROPERTIES COMPILE_OPTIONS -O0)
foreach(module onednn openblas ruy)
  if(TARGET fluister_${module})
    add_dependencies(fluister fluister_${module})
  endif()
endforeach()
