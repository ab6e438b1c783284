fluister_library(parakeet_formats
  SOURCES formats/ggml_reader.cc formats/hugging_face_reader.cc formats/parakeet_checkpoint.cc formats/tensor_layout.cc
  PUBLIC fluister_audio fluister_checkpoint
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(fluister_parakeet_formats SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})

fluister_library(parakeet
  SOURCES fillers.cc folded_weights.cc hotwords.cc network.cc parakeet_graphs.cc parakeet_live.cc parakeet_model.cc
          parakeet_recognizer.cc pass_scheduler.cc transducer_search.cc vocabulary.cc window_words.cc words.cc
  PUBLIC fluister_family fluister_parakeet_formats fluister_text
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(fluister_parakeet PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
fluister_simd_loops(folded_weights.cc)
