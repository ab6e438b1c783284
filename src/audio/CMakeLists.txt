# These are the versions of FFmpeg 5.1, which brought AVChannelLayout.
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET GLOBAL
                  libavformat>=59.27 libavcodec>=59.37 libswresample>=4.7 libavutil>=57.28)
pkg_check_modules(KISSFFT REQUIRED IMPORTED_TARGET GLOBAL kissfft-float)

fluister_library(audio
  SOURCES built_in_clips.cc byte_stream.cc channel_watch.cc damage_finder.cc data_chunk.cc decoded_audio.cc demuxer.cc
          frame_stream.cc lost_spans.cc media_names.cc mel_filters.cc mel_stream.cc memory_audio.cc offset_filter.cc
          ogg_pages.cc refusal.cc resampler.cc sound_tracks.cc speech_ranges.cc tags.cc timeline.cc track_decoder.cc
          voice_detector.cc voice_layers.cc
  PUBLIC fluister_base
  PRIVATE PkgConfig::FFMPEG PkgConfig::KISSFFT)
fluister_simd_loops(voice_layers.cc)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/silero_vad.cmake)
fluister_find_silero_vad(silero_vad_weights)
fluister_embed(fluister_audio silero_vad "${silero_vad_weights}")
foreach(length short medium long)
  fluister_embed(fluister_audio ${length}_clip "${CMAKE_CURRENT_SOURCE_DIR}/clips/${length}.opus")
endforeach()
