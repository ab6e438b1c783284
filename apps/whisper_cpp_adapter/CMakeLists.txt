# Translates between whisper.cpp's conventions (settings, segments, numbers, log lines) and the public API.
# The programs in apps/whisper_cpp, the server and bindings/whisper share it.

# bindings/whisper links only this target, because a library must not link the programs' fluister_app_common.
add_library(whisper_cpp_adapter STATIC device_number.cc entries.cc timing_block.cc)
target_include_directories(whisper_cpp_adapter PUBLIC ..)
target_link_libraries(whisper_cpp_adapter PUBLIC fluister_engine fluister_output)

# What whisper.cpp's command-line flags and its server's form fields need in addition.
add_library(whisper_cpp_requests STATIC audio_measures.cc decoding_settings.cc)
target_link_libraries(whisper_cpp_requests PUBLIC fluister_app_common whisper_cpp_adapter)
target_include_directories(whisper_cpp_requests SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
