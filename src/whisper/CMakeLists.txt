fluister_library(whisper_formats
  SOURCES formats/convert.cc formats/ctranslate2_reader.cc formats/ggml_reader.cc formats/ggml_writer.cc
          formats/hugging_face_config.cc formats/hugging_face_reader.cc formats/random_weights.cc
          formats/tensor_layout.cc formats/vocabulary.cc formats/whisper_checkpoint.cc
  PUBLIC fluister_checkpoint
  PRIVATE fluister_audio nlohmann_json::nlohmann_json)
target_include_directories(fluister_whisper_formats SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})

# The search and the recovery rules see only tokens, logits and VAD's probabilities, so they need no model or device.
fluister_library(whisper_search
  SOURCES search/alignment.cc search/decoder_rows.cc search/fallback.cc search/grammar.cc search/grammar_matcher.cc
          search/logit_rules.cc search/logits.cc search/loops.cc search/punctuation.cc search/strategy.cc
          search/timed_spans.cc search/window_search.cc
  PUBLIC fluister_base fluister_text)
target_include_directories(fluister_whisper_search SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
fluister_simd_loops(search/alignment.cc)
fluister_simd_loops(search/logits.cc)

fluister_library(whisper_recovery
  SOURCES recovery/exact_retry.cc recovery/hallucination.cc recovery/missed_speech.cc
          recovery/missing_timestamps.cc recovery/policy.cc recovery/repetition.cc recovery/segment_ends.cc
  PUBLIC fluister_audio fluister_whisper_search)

fluister_library(whisper_language
  SOURCES language/audio_survey.cc language/chinese.cc language/language_choice.cc language/language_ranks.cc
          language/phrases.cc
  PUBLIC fluister_family fluister_whisper_search)

fluister_library(whisper_forward
  SOURCES forward/alignment_heads.cc forward/batch_size.cc forward/graph_runner.cc forward/model_costs.cc
          forward/network.cc forward/whisper_graphs.cc forward/whisper_instance.cc
  PUBLIC fluister_audio fluister_runtime fluister_whisper_formats fluister_whisper_search)

fluister_library(whisper
  SOURCES benchmark.cc decode_request.cc live_words.cc model_description.cc prompting.cc proven_approximations.cc
          request_decoder.cc saved_results.cc scheduler.cc whisper_live.cc whisper_model.cc whisper_recognizer.cc
          window_text.cc window_transcriber.cc word_times.cc
  PUBLIC fluister_family fluister_whisper_forward fluister_whisper_language fluister_whisper_recovery
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(fluister_whisper PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
