fluister_library(speakers
  SOURCES embedding.cc filter_bank.cc segmentation.cc
  PUBLIC fluister_audio fluister_float_arrays)
