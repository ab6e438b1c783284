fluister_test(whisper
  SOURCES grammar_test.cc language_test.cc network_test.cc recovery_test.cc request_decoder_test.cc search_test.cc
          window_transcriber_test.cc word_times_test.cc
  LIBRARIES fluister_whisper fluister_test_models)
