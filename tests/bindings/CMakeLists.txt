# These tests link the shared libraries, as a user's program would.
fluister_test(bindings
  SOURCES c_api_test.cc sharing_test.cc whisper_layout_test.cc whisper_test.cc
  LIBRARIES fluister_shared whisper fluister_engine fluister_fake_hub fluister_hub fluister_output)

if(FLUISTER_PYTHON)
  set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
  add_test(NAME python_package COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component python --prefix ${site})
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python_package PROPERTIES FIXTURES_SETUP python LABELS bindings)
  set_tests_properties(python PROPERTIES FIXTURES_REQUIRED python LABELS bindings
                       ENVIRONMENT "PYTHONPATH=${site};FLUISTER_CACHE=${PROJECT_BINARY_DIR}/test-cache")
endif()
