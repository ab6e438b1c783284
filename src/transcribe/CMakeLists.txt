fluister_library(transcribe
  SOURCES families.cc journal.cc language_detector.cc lost_audio.cc merge_transcripts.cc model.cc model_folder.cc
          model_shapes.cc read_ahead.cc stages.cc transcribe_options.cc transcript_builder.cc transcription.cc
          with_speakers.cc
          live/live.cc live/live_window.cc live/pcm_format_check.cc live/sample_queue.cc
  PUBLIC fluister_parakeet fluister_selection fluister_speakers fluister_whisper)
target_include_directories(fluister_transcribe SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
