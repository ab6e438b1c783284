fluister_test(audio
  SOURCES channels_test.cc files_test.cc mel_test.cc pipes_test.cc voice_test.cc
  LIBRARIES fluister_audio)
