fluister_library(graph
  SOURCES device.cc graph.cc memory_plan.cc run.cc tensor.cc
  PUBLIC fluister_base)
