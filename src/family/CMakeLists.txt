fluister_library(family
  SOURCES loaded_model.cc
  PUBLIC fluister_audio fluister_runtime)
