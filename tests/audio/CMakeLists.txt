fluister_test(audio
  SOURCES channels_test.cc data_chunk_test.cc files_test.cc lost_sound_test.cc mel_test.cc offset_filter_test.cc
          speech_ranges_test.cc timeline_test.cc voice_test.cc window_boundaries_test.cc
  LIBRARIES fluister_audio)
fluister_system_sources(audio_test names_test.cc pipes_test.cc run_command.cc)
