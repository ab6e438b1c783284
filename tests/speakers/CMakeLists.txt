fluister_test(speakers
  SOURCES clustering_test.cc networks_test.cc readers_test.cc transcription_test.cc words_test.cc
  LIBRARIES fluister_engine fluister_fake_hub fluister_hub PkgConfig::LIBZIP)
