# The server's libraries are in every supported distribution, so a missing one is an error.
add_library(fluister_server STATIC)
target_link_libraries(fluister_server PUBLIC whisper_cpp_requests PRIVATE fluister_hub nlohmann_json::nlohmann_json)
fluister_choose_device(has_server SERVER server "" Boost.Beast)
set(has_server ${has_server} PARENT_SCOPE)
if(NOT has_server)
  target_sources(fluister_server PRIVATE no_server.cc)
  return()
endif()
find_path(BOOST_HEADERS boost/beast/websocket/stream.hpp REQUIRED)
find_package(SQLite3 3.35 REQUIRED GLOBAL)

add_library(fluister_network STATIC network/connection.cc network/exchange.cc network/file_reply.cc
            network/http_connection.cc network/network.cc network/peer_connection.cc network/refusal.cc
            network/websocket_connection.cc)
target_link_libraries(fluister_network PRIVATE fluister_app_common fluister_output CURL::libcurl)
target_include_directories(fluister_network SYSTEM PRIVATE ${BOOST_HEADERS})
target_compile_definitions(fluister_network PRIVATE BOOST_ALL_NO_LIB BOOST_ASIO_DISABLE_BOOST_DATE_TIME
                           BOOST_ASIO_NO_DEPRECATED BOOST_ASIO_NO_TS_EXECUTORS)
if(WIN32)
  target_compile_definitions(fluister_network PRIVATE _WIN32_WINNT=0x0A00)
  target_link_libraries(fluister_network PRIVATE mswsock ws2_32)
endif()

target_sources(fluister_server PRIVATE
  access.cc admission.cc asr_webservice_routes.cc form.cc job.cc live_route.cc live_stream.cc metrics.cc models.cc
  multipart_parser.cc openai_routes.cc page_routes.cc raw_audio.cc replies.cc router.cc server.cc speaker_fields.cc
  spoken_language.cc transcript_reader.cc whisper_cpp_routes.cc
  library/database.cc library/job_runner.cc library/library.cc library/private_files.cc library/store.cc
  realtime/realtime_route.cc realtime/session_settings.cc realtime/turn_detector.cc
  wyoming/events.cc wyoming/session.cc wyoming/utterance.cc)
target_link_libraries(fluister_server PRIVATE fluister_network PkgConfig::avutil PkgConfig::UTF8PROC SQLite::SQLite3)
target_compile_definitions(fluister_server PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
foreach(target fluister_network fluister_server)
  # The model takes the time, and fully optimizing these libraries would take a minute.
  fluister_target_flags(${target} -O1)
  if(WIN32)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wa,-mbig-obj>)
  endif()
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
foreach(file index.html style.css main.js api.js card.js transcript.js recorder.js capture.js
             library.css library.js editor.js document.js player.js saver.js highlights.js finder.js retime.js)
  string(MAKE_C_IDENTIFIER page_${file} name)
  fluister_embed(fluister_server ${name} ${CMAKE_CURRENT_SOURCE_DIR}/page/${file})
  string(APPEND declarations "Bytes ${name}();\n")
  string(APPEND rows "{\"${file}\", ${name}}, ")
endforeach()
configure_file(page_files.h.in page_files.h @ONLY)
target_include_directories(fluister_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
