fluister_library(checkpoint
  SOURCES checkpoint.cc file_cursor.cc file_kind.cc ggml_blocks.cc ggml_file.cc json_files.cc level_fitting.cc
          model_errors.cc model_identity.cc random_tensor.cc safetensors.cc stored_array.cc stored_type.cc
          weight_files.cc
  PUBLIC fluister_graph
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(fluister_checkpoint SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})

fluister_library(float_arrays
  SOURCES float_arrays.cc onnx_initializers.cc pickle.cc torch_state.cc
  PUBLIC fluister_checkpoint
  PRIVATE PkgConfig::LIBZIP)
target_include_directories(fluister_float_arrays SYSTEM PRIVATE ${PROTOZERO_HEADERS})
