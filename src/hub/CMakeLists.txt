find_package(CURL 7.85 REQUIRED GLOBAL)
pkg_check_modules(avutil REQUIRED IMPORTED_TARGET GLOBAL libavutil)

fluister_library(hub
  SOURCES cache_access.cc checksum.cc documents.cc environment.cc http.cc hub.cc model_files.cc names.cc proxy_list.cc
          remote_repository.cc repository_folder.cc retry_policy.cc shared_files.cc speaker_models.cc verification.cc
  PUBLIC fluister_base
  PRIVATE CURL::libcurl PkgConfig::avutil nlohmann_json::nlohmann_json)
fluister_system_sources(fluister_hub system_network.cc)
if(WIN32)
  target_link_libraries(fluister_hub PRIVATE winhttp)
endif()
target_compile_definitions(fluister_hub PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
