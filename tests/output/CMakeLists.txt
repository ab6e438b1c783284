fluister_test(output SOURCES cues_test.cc output_files_test.cc output_test.cc
  LIBRARIES fluister_audio fluister_output fluister_text)
