fluister_library(selection
  SOURCES device_benchmark.cc device_selector.cc isolation.cc test_cache.cc
  PUBLIC fluister_whisper_forward
  PRIVATE nlohmann_json::nlohmann_json)
fluister_system_sources(fluister_selection helper_process.cc)
target_compile_definitions(fluister_selection PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
