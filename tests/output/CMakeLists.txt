fluister_test(output SOURCES cues_test.cc documents_test.cc json_reader_test.cc output_files_test.cc output_test.cc
  LIBRARIES fluister_audio fluister_output fluister_text PkgConfig::LIBZIP PkgConfig::PUGIXML)
