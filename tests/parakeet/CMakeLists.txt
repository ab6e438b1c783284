fluister_test(parakeet
  SOURCES search_test.cc whole_path_test.cc words_test.cc
  LIBRARIES fluister_engine fluister_hub fluister_model_files)
