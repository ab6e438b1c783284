fluister_library(output
  SOURCES cues.cc escapes.cc json_writer.cc output.cc output_files.cc output_record.cc sound_digest.cc subtitles.cc
  PUBLIC fluister_base
  PRIVATE fluister_text nlohmann_json::nlohmann_json)
