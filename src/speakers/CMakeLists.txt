fluister_library(speakers
  SOURCES clustering.cc embedding.cc filter_bank.cc labels.cc networks.cc pieces.cc segmentation.cc speaker_model.cc
          turns.cc word_speakers.cc
  PUBLIC fluister_audio fluister_float_arrays fluister_text)
target_include_directories(fluister_speakers SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
