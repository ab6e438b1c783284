fluister_test(text
  SOURCES script_test.cc text_test.cc words_test.cc
  LIBRARIES fluister_text)
