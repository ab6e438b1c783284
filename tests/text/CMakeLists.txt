fluister_test(text
  SOURCES text_test.cc words_test.cc
  LIBRARIES fluister_text)
