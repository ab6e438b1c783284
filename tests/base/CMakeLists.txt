fluister_test(base
  SOURCES base_test.cc
  LIBRARIES fluister_base)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(base_test PRIVATE pages_test.cc)
  # This makes glibc ask for large pages, as if the system used them by default.
  add_test(NAME Buffer.WhereLargePagesAreTheDefault COMMAND base_test --gtest_filter=Buffer.*)
  set_tests_properties(Buffer.WhereLargePagesAreTheDefault PROPERTIES LABELS base
                       ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.hugetlb=1)
endif()
