# Drop-in replacements for whisper.cpp's programs.
add_library(whisper_cpp_parts STATIC decoding_flags.cc engine_lines.cc flags.cc program.cc)
target_compile_definitions(whisper_cpp_parts PUBLIC FLUISTER_VERSION="${PROJECT_VERSION}")
target_link_libraries(whisper_cpp_parts PUBLIC whisper_cpp_requests)

add_executable(whisper-cli cli_input.cc cli_main.cc cli_settings.cc json_file.cc karaoke.cc live_line.cc text_files.cc)
target_link_libraries(whisper-cli PRIVATE whisper_cpp_parts nlohmann_json::nlohmann_json)
target_compile_definitions(whisper-cli PRIVATE WHISPER_CPP_VERSION="${whisper_cpp_version}")
fluister_source_flags(cli_settings.cc -O1)

foreach(tool bench quantize server stream)
  add_executable(whisper-${tool} ${tool}_main.cc)
  target_link_libraries(whisper-${tool} PRIVATE whisper_cpp_parts)
endforeach()
target_link_libraries(whisper-server PRIVATE fluister_server)
target_link_libraries(whisper-stream PRIVATE fluister_live)
