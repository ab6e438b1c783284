# Tests of the server and of live transcription, through real clients: OpenAI's library, a browser and PulseAudio.
foreach(subject openai whisper_cpp guards load live page library editor wyoming realtime clients slow_clients)
  add_test(NAME services_${subject}
           COMMAND ${FLUISTER_CLIENT_PYTHON} -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/test_${subject}.py)
  set_tests_properties(services_${subject} PROPERTIES LABELS services TIMEOUT 900
    ENVIRONMENT "FLUISTER_PROGRAM_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};FLUISTER_CACHE=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
# These play audio in real time, so they must not compete for the CPU.
set_tests_properties(services_live services_page PROPERTIES RUN_SERIAL ON)
