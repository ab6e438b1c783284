pkg_check_modules(PUGIXML REQUIRED IMPORTED_TARGET GLOBAL pugixml)

fluister_library(output
  SOURCES cue_times.cc cue_words.cc cues.cc documents.cc escapes.cc json_reader.cc json_writer.cc output.cc
          output_files.cc output_record.cc paragraphs.cc sound_digest.cc speaker_names.cc subtitles.cc word_timing.cc
          zip_files.cc
  PUBLIC fluister_base
  PRIVATE fluister_text nlohmann_json::nlohmann_json PkgConfig::LIBZIP PkgConfig::PUGIXML)
target_include_directories(fluister_output SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
