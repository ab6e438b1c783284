fluister_test(parakeet
  SOURCES search_test.cc whole_path_test.cc words_test.cc
  LIBRARIES fluister_engine fluister_hub fluister_model_files)

if(FLUISTER_GPU_APIS AND NOT WIN32)
  target_sources(parakeet_test PRIVATE gpu_test.cc)
  target_compile_definitions(parakeet_test PRIVATE "FLUISTER_GPU_APIS=${FLUISTER_GPU_APIS}")
endif()
