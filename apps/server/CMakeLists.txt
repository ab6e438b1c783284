# Only the single header will do. Debian splits it into a library, whose limits are fixed.
function(fluister_has_websockets result folder)
  file(STRINGS ${folder}/httplib.h is_new_enough REGEX "define CPPHTTPLIB_VERSION \"(0\\.(4[1-9]|[5-9].)|[1-9])")
  file(STRINGS ${folder}/httplib.h is_whole REGEX "^inline Server::Server\\(")
  if(NOT is_new_enough OR NOT is_whole)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(HTTPLIB_HEADERS httplib.h HINTS ${PROJECT_SOURCE_DIR}/build/cpp-httplib/include
          VALIDATOR fluister_has_websockets NO_CMAKE_FIND_ROOT_PATH)
if(NOT HTTPLIB_HEADERS)
  set(lacking "the single header of cpp-httplib 0.41 or later")
endif()
find_package(SQLite3 3.35 QUIET GLOBAL)
if(NOT SQLite3_FOUND)
  set(lacking "SQLite 3.35 or later")
endif()
fluister_choose_device(has_server SERVER server "${lacking}" cpp-httplib)
set(has_server ${has_server} PARENT_SCOPE)

add_library(fluister_server STATIC)
target_link_libraries(fluister_server PUBLIC whisper_cpp_requests PRIVATE fluister_hub nlohmann_json::nlohmann_json)
if(NOT has_server)
  target_sources(fluister_server PRIVATE no_server.cc)
  return()
endif()

target_sources(fluister_server PRIVATE access.cc admission.cc form.cc http_server.cc job.cc live_route.cc metrics.cc
               models.cc openai_routes.cc page_routes.cc replies.cc server.cc speaker_fields.cc transcript_reader.cc
               whisper_cpp_routes.cc library/database.cc library/job_runner.cc library/library.cc
               library/private_files.cc library/store.cc)
target_link_libraries(fluister_server PRIVATE PkgConfig::avutil PkgConfig::UTF8PROC SQLite::SQLite3)
set_target_properties(fluister_server PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# The model takes the time, and fully optimizing these libraries would take a minute.
fluister_target_flags(fluister_server -O1)
target_include_directories(fluister_server SYSTEM PRIVATE ${HTTPLIB_HEADERS})
target_compile_definitions(fluister_server PRIVATE
  CPPHTTPLIB_LISTEN_BACKLOG=256 CPPHTTPLIB_WEBSOCKET_READ_TIMEOUT_SECOND=30 CPPHTTPLIB_WEBSOCKET_PING_INTERVAL_SECOND=0)
if(WIN32)
  target_link_libraries(fluister_server PRIVATE ws2_32)
  target_compile_options(fluister_server PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wa,-mbig-obj>)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
foreach(file index.html style.css main.js api.js card.js transcript.js recorder.js capture.js
             library.css library.js editor.js document.js player.js saver.js highlights.js finder.js)
  string(MAKE_C_IDENTIFIER page_${file} name)
  fluister_embed(fluister_server ${name} ${CMAKE_CURRENT_SOURCE_DIR}/page/${file})
  string(APPEND declarations "Bytes ${name}();\n")
  string(APPEND rows "{\"${file}\", ${name}}, ")
endforeach()
configure_file(page_files.h.in page_files.h @ONLY)
target_include_directories(fluister_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
