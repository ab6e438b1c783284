# The targets have whisper.cpp's names, for projects that take it as a subdirectory.
add_library(ggml STATIC ggml.cc)
target_include_directories(ggml PUBLIC include)

add_library(whisper SHARED about.cc full.cc full_params.cc loading.cc log.cc model_copy.cc model_facts.cc results.cc
                           single_stages.cc timings.cc vad.cc)
target_compile_definitions(whisper PRIVATE WHISPER_BUILD FLUISTER_VERSION="${PROJECT_VERSION}"
                                           WHISPER_CPP_VERSION="${whisper_cpp_version}")
target_link_libraries(whisper PUBLIC ggml PRIVATE whisper_cpp_adapter)
fluister_target_flags(whisper -O1)
fluister_export_only(whisper whisper_*)
set_target_properties(whisper PROPERTIES SOVERSION 1)
if(WIN32)
  set_target_properties(whisper PROPERTIES PREFIX "")
endif()
