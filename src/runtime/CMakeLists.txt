fluister_library(runtime
  SOURCES approximations.cc assignment.cc dispatcher.cc memory_limits.cc model_instance.cc prepared_file.cc weight_cache.cc
  PUBLIC fluister_backends fluister_checkpoint
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(fluister_runtime PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
