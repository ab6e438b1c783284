add_library(fluister_fuzz_targets STATIC grammar_target.cc model_target.cc speakers_target.cc)
target_link_libraries(fluister_fuzz_targets PUBLIC fluister_float_arrays fluister_model_files fluister_parakeet
                      fluister_whisper_search PkgConfig::LIBZIP)

fluister_test(fuzz SOURCES fuzz_test.cc LIBRARIES fluister_fuzz_targets)

# Only the preset "fuzz" can link it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc)
target_link_libraries(fuzzer PRIVATE fluister_fuzz_targets -fsanitize=fuzzer)
