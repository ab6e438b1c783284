fluister_library(diagnostics
  SOURCES devices.cc format_cases.cc graph_checks.cc parakeet_checks.cc verify.cc
  PUBLIC fluister_transcribe)

# What a program links for the public API, apart from the hub and the writers.
add_library(fluister_engine ALIAS fluister_diagnostics)
