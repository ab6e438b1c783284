# Front ends that stand in for whisper.cpp's programs.
# The stand-in for its library has the first part too.
add_library(whisper_cpp_shapes STATIC device_number.cc entries.cc timing_block.cc)
target_include_directories(whisper_cpp_shapes PUBLIC .)
target_link_libraries(whisper_cpp_shapes PUBLIC fluister_engine fluister_output)

# And the server this one.
add_library(whisper_cpp_requests STATIC audio_measures.cc decoding_settings.cc)
target_link_libraries(whisper_cpp_requests PUBLIC fluister_app_common whisper_cpp_shapes)
target_include_directories(whisper_cpp_requests SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})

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
