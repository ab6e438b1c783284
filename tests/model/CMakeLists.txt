# Not part of a test program, because it must be compiled with optimization.
add_library(fluister_test_models STATIC ../support/random_model.cc)
target_include_directories(fluister_test_models PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fluister_test_models PUBLIC fluister_whisper_forward)

add_library(fluister_model_files STATIC model_files.cc parakeet_files.cc)
fluister_target_flags(fluister_model_files -O0)
target_link_libraries(fluister_model_files PUBLIC fluister_test_models GTest::gmock nlohmann_json::nlohmann_json)

fluister_test(model
  SOURCES alignment_heads_test.cc damage_test.cc formats_test.cc stored_type_test.cc
  LIBRARIES fluister_model_files)
