fluister_library(model
  SOURCES
    checkpoint.cc file_cursor.cc file_kind.cc model_errors.cc stored_array.cc stored_type.cc tensor_layout.cc
    ctranslate2_reader.cc ggml_blocks.cc ggml_reader.cc ggml_writer.cc level_fitting.cc
    hugging_face_json.cc hugging_face_reader.cc vocabulary.cc
    alignment_heads.cc random_weights.cc whisper_graphs.cc
  PUBLIC fluister_graph
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(fluister_model SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
