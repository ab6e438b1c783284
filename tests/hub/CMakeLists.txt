# Debian compiles it into a library. Elsewhere it is one header.
pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
if(NOT httplib_FOUND)
  find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
  add_library(PkgConfig::httplib INTERFACE IMPORTED)
  target_include_directories(PkgConfig::httplib INTERFACE ${HTTPLIB_INCLUDE_DIR})
  target_link_libraries(PkgConfig::httplib INTERFACE $<$<PLATFORM_ID:Windows>:ws2_32>)
endif()
pkg_check_modules(avutil REQUIRED IMPORTED_TARGET libavutil)

add_library(fluister_fake_hub STATIC fake_hub.cc)
fluister_target_flags(fluister_fake_hub -O0)
target_include_directories(fluister_fake_hub PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fluister_fake_hub PRIVATE PkgConfig::httplib PkgConfig::avutil fmt::fmt Threads::Threads)

fluister_test(hub
  SOURCES cache_test.cc download_test.cc proxy_test.cc retry_test.cc verification_test.cc
  LIBRARIES fluister_hub fluister_fake_hub)
