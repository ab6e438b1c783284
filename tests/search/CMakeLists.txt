fluister_test(search
  SOURCES grammar_test.cc search_test.cc
  LIBRARIES fluister_search)
