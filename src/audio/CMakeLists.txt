# These are the versions of FFmpeg 5.1, which brought AVChannelLayout.
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET GLOBAL
                  libavformat>=59.27 libavcodec>=59.37 libswresample>=4.7 libavutil>=57.28)
pkg_check_modules(KISSFFT REQUIRED IMPORTED_TARGET GLOBAL kissfft-float)

fluister_library(audio
  SOURCES
    decoding/byte_stream.cc decoding/channel_watch.cc decoding/damage_finder.cc decoding/data_chunk.cc
    decoding/decoded_audio.cc decoding/demuxer.cc decoding/frame_stream.cc decoding/lost_spans.cc
    decoding/media_names.cc decoding/ogg_pages.cc decoding/pcm_decoder.cc decoding/refusal.cc decoding/resampler.cc
    decoding/sound_tracks.cc decoding/tags.cc decoding/timeline.cc decoding/track_decoder.cc
    built_in_clips.cc mel_filters.cc mel_stream.cc memory_audio.cc offset_filter.cc real_fft.cc
    wav_writer.cc window_boundaries.cc window_reader.cc
    vad/sound_detector.cc vad/speech_ranges.cc vad/vad_stream.cc vad/voice_detector.cc
  PUBLIC fluister_cpu
  PRIVATE PkgConfig::FFMPEG PkgConfig::KISSFFT)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/wheel_data.cmake)
fluister_embed_silero_vad(fluister_audio)
foreach(length short medium long)
  fluister_embed(fluister_audio ${length}_clip "${CMAKE_CURRENT_SOURCE_DIR}/clips/${length}.opus")
endforeach()
