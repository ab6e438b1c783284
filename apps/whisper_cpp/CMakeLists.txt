# Front ends that stand in for whisper.cpp's programs.
add_library(whisper_cpp_parts STATIC engine_lines.cc flags.cc program.cc)
target_compile_definitions(whisper_cpp_parts PUBLIC FLUISTER_VERSION="${PROJECT_VERSION}")
target_link_libraries(whisper_cpp_parts PUBLIC fluister_cli_parts fluister_engine fluister_output)

add_executable(whisper-cli cli_input.cc cli_main.cc cli_settings.cc entries.cc json_file.cc karaoke.cc text_files.cc)
target_link_libraries(whisper-cli PRIVATE whisper_cpp_parts nlohmann_json::nlohmann_json)
fluister_source_flags(cli_settings.cc -O0)

foreach(tool bench quantize)
  add_executable(whisper-${tool} ${tool}_main.cc)
  target_link_libraries(whisper-${tool} PRIVATE whisper_cpp_parts)
endforeach()
