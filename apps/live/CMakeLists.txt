# What `fluister live` and whisper-stream share.
find_path(MINIAUDIO_HEADERS miniaudio.h HINTS ${PROJECT_SOURCE_DIR}/build/miniaudio/include
          PATH_SUFFIXES miniaudio NO_CMAKE_FIND_ROOT_PATH)
if(NOT MINIAUDIO_HEADERS)
  set(lacking "miniaudio (libminiaudio-dev)")
endif()
fluister_choose_device(has_microphone MICROPHONE microphone "${lacking}" miniaudio)
set(has_microphone ${has_microphone} PARENT_SCOPE)

add_library(fluister_live STATIC session.cc)
target_link_libraries(fluister_live PUBLIC fluister_app_common fluister_engine fluister_output)
if(NOT has_microphone)
  target_sources(fluister_live PRIVATE no_microphone.cc)
  return()
endif()

file(CONFIGURE OUTPUT miniaudio.cc CONTENT "#define MINIAUDIO_IMPLEMENTATION\n#include <miniaudio.h>\n")
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/miniaudio.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
fluister_target_flags(fluister_live -O1)
target_sources(fluister_live PRIVATE microphone.cc ${CMAKE_CURRENT_BINARY_DIR}/miniaudio.cc)
target_include_directories(fluister_live SYSTEM PRIVATE ${MINIAUDIO_HEADERS})
# Its null back end would pass silence off as a microphone.
target_compile_definitions(fluister_live PRIVATE MA_NO_NULL MA_NO_FLAC MA_NO_MP3 MA_NO_ENGINE MA_NO_GENERATION
                           MA_NO_NODE_GRAPH MA_NO_RESOURCE_MANAGER)
target_link_libraries(fluister_live PRIVATE ${CMAKE_DL_LIBS})
