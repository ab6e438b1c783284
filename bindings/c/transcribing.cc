#include <cmath>

#include "transcripts.h"

using namespace fluister;
using namespace fluister::c_api;

namespace {

std::optional<double> unless_nan(double value) { return std::isnan(value) ? std::nullopt : std::optional(value); }
std::optional<int> unless_negative(int value) { return value < 0 ? std::nullopt : std::optional(value); }

}  // namespace

TranscribeOptions c_api::transcribe_options_of(const fluister_transcribe_options& given) {
  TranscribeOptions options = {.language = text_or_empty(given.language),
                               .language_per_window = given.language_per_window,
                               .task = given.translate ? Task::translate : Task::transcribe,
                               .prompt = text_or_empty(given.prompt),
                               .hotwords = text_or_empty(given.hotwords),
                               .prefix = text_or_empty(given.prefix),
                               .max_context_tokens = unless_negative(given.max_context_tokens),
                               .timestamps = given.timestamps,
                               .word_timestamps = given.word_timestamps,
                               .speaker_turns = given.speaker_turns,
                               .beam_size = given.beam_size,
                               .best_of = given.best_of,
                               .patience = given.patience,
                               .length_penalty = unless_nan(given.length_penalty),
                               .condition_on_previous_text = given.condition_on_previous_text,
                               .repetition_penalty = given.repetition_penalty,
                               .no_repeat_ngram_size = given.no_repeat_ngram_size,
                               .suppress_non_speech = given.suppress_non_speech,
                               .suppressed_pattern = text_or_empty(given.suppressed_pattern),
                               .grammar = text_or_empty(given.grammar),
                               .grammar_rule = text_or_empty(given.grammar_rule),
                               .grammar_penalty = given.grammar_penalty,
                               .sequential = given.sequential,
                               .voice_detection = given.voice_detection,
                               .stretch_windows = given.stretch_windows,
                               .compression_ratio_threshold = unless_nan(given.compression_ratio_threshold),
                               .log_probability_threshold = unless_nan(given.log_probability_threshold),
                               .no_speech_threshold = unless_nan(given.no_speech_threshold),
                               .journal = text_or_empty(given.journal)};
  options.verbatim = given.verbatim;
  if (given.diarizer != nullptr) {
    options.speaker_model = given.diarizer->model;
    options.speakers = given.diarizer->options;
  }
  if (given.padding != nullptr) options.padding = parse_padding(given.padding);
  if (given.merging != nullptr) options.merging = parse_merging(given.merging);
  if (given.beam_pruning != nullptr) options.beam_pruning = parse_beam_pruning(given.beam_pruning);
  const std::span clips = span_of(given.clips, 2 * given.clip_count, "clips");
  for (std::size_t i = 0; i < clips.size(); i += 2) options.clips.push_back({clips[i], clips[i + 1]});
  const std::span tokens = span_of(given.suppressed_tokens, given.suppressed_token_count, "suppressed_tokens");
  options.suppressed_tokens.assign(tokens.begin(), tokens.end());
  if (given.temperatures != nullptr) {
    options.temperatures.assign(given.temperatures, given.temperatures + given.temperature_count);
  }
  return options;
}

namespace {

// `open` takes AudioOptions and returns an AudioSource.
template <typename Open>
fluister_status transcribe_with(const fluister_model* model, const fluister_transcribe_options* options,
                                const fluister_callbacks* callbacks, fluister_transcript** result, const Open& open) {
  return produce(result, [&] {
    const Model& loaded = required(model, "model")->model;
    const fluister_transcribe_options given = complete(options, fluister_transcribe_options_init);
    const Callbacks own(callbacks);
    const std::unique_ptr<AudioSource> audio =
        open(AudioOptions{unless_negative(given.track), unless_negative(given.channel), own.logger(FLUISTER_WARNING),
                          own.cancellation()});
    TranscribeOptions transcribing = own.added_to(transcribe_options_of(given));
    transcribing.on_segment = [&](const Segment& segment) { own.tell_segment(SegmentView(segment).segment); };
    transcribing.on_progress = [&, total = audio->expected_seconds().value_or(0)](double seconds) {
      own.tell_progress(seconds, total);
    };
    return new fluister_transcript(loaded.transcribe(*audio, transcribing));
  });
}

}  // namespace

void fluister_transcribe_options_init(fluister_transcribe_options* options, size_t size) {
  // The default list of temperatures would allocate, and this function has no way to report running out of memory.
  const TranscribeOptions defaults = {.temperatures = {}};
  initialize(options, size,
             {.patience = defaults.patience,
              .length_penalty = defaults.length_penalty.value_or(NAN),
              .repetition_penalty = defaults.repetition_penalty,
              .grammar_penalty = defaults.grammar_penalty,
              .compression_ratio_threshold = defaults.compression_ratio_threshold.value_or(NAN),
              .log_probability_threshold = defaults.log_probability_threshold.value_or(NAN),
              .no_speech_threshold = defaults.no_speech_threshold.value_or(NAN),
              .beam_size = defaults.beam_size,
              .best_of = defaults.best_of,
              .no_repeat_ngram_size = defaults.no_repeat_ngram_size,
              .stretch_windows = defaults.stretch_windows,
              .max_context_tokens = -1,
              .track = -1,
              .channel = -1,
              .timestamps = defaults.timestamps,
              .condition_on_previous_text = defaults.condition_on_previous_text,
              .suppress_non_speech = defaults.suppress_non_speech,
              .voice_detection = defaults.voice_detection});
}

fluister_status fluister_transcribe_file(const fluister_model* model, const char* path,
                                         const fluister_transcribe_options* options,
                                         const fluister_callbacks* callbacks, fluister_transcript** transcript) {
  return transcribe_with(model, options, callbacks, transcript,
                         [&](const AudioOptions& audio) { return open_audio(required(path, "path"), audio); });
}

fluister_status fluister_transcribe_bytes(const fluister_model* model, const void* bytes, size_t count,
                                          const fluister_transcribe_options* options,
                                          const fluister_callbacks* callbacks, fluister_transcript** transcript) {
  return transcribe_with(model, options, callbacks, transcript, [&](const AudioOptions& audio) {
    return open_audio_bytes(span_of(static_cast<const std::byte*>(bytes), count, "bytes"), "The audio", audio);
  });
}

fluister_status fluister_transcribe_samples(const fluister_model* model, const float* samples, size_t count,
                                            const fluister_transcribe_options* options,
                                            const fluister_callbacks* callbacks, fluister_transcript** transcript) {
  return transcribe_with(model, options, callbacks, transcript, [&](const AudioOptions& audio) {
    if (audio.track > 0 || audio.channel > 0) refuse("Samples have only one track and one channel.");
    return view_samples(span_of(samples, count, "samples"));
  });
}
