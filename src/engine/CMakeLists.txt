find_package(ZLIB REQUIRED GLOBAL)

# The public API, but for the hub and the writers.
fluister_library(engine
  SOURCES
    benchmark.cc convert.cc loaded_model.cc model.cc model_description.cc stages.cc transcribe_options.cc
    devices/assignment.cc devices/device_choice.cc devices/devices.cc devices/format_cases.cc devices/graph_checks.cc
    devices/isolation.cc devices/trial.cc devices/verdict_store.cc devices/verify.cc
    batch_size.cc dispatcher.cc model_costs.cc network.cc scheduler.cc shortcuts.cc station.cc timing_sheet.cc
    fallback.cc journal.cc lost_audio.cc merge_transcripts.cc passage.cc prompting.cc speech_tap.cc transcription.cc window_borders.cc
    window_reader.cc window_task.cc window_text.cc word_times.cc
    live/inbox.cc live/live.cc live/live_window.cc live/live_words.cc
    model_folder.cc model_identity.cc prepared_file.cc weight_cache.cc
  PUBLIC fluister_audio fluister_backends fluister_model fluister_search
  PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)
fluister_system_sources(fluister_engine helper_process.cc)
target_include_directories(fluister_engine SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
target_compile_definitions(fluister_engine PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
