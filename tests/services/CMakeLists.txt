# The server and live transcription, through the clients that users have: OpenAI's, a browser, a sound system.
foreach(subject openai whisper_cpp guards load live page)
  add_test(NAME services_${subject}
           COMMAND ${FLUISTER_CLIENT_PYTHON} -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/test_${subject}.py)
  set_tests_properties(services_${subject} PROPERTIES LABELS services TIMEOUT 900
    ENVIRONMENT "FLUISTER_PROGRAM_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};FLUISTER_CACHE=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
# Their sound plays by the clock.
set_tests_properties(services_live services_page PROPERTIES RUN_SERIAL ON)
