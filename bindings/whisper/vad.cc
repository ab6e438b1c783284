#include "vad.h"

#include <cfloat>

#include "handles.h"

using namespace fluister;
using namespace fluister::whisper_cpp;

struct whisper_vad_context {
  std::optional<VoiceDetector> detector;  // None at the start of a stream.
  std::vector<float> probabilities;
};

struct whisper_vad_segments {
  std::vector<TimeRange> ranges;
};

namespace {

float boundary(whisper_vad_segments* segments, int index, double TimeRange::*field) {
  return or_else(0.0f, [&] { return static_cast<float>(ticks(required(segments, "list").ranges.at(index).*field)); });
}

whisper_vad_context* built_in_detector() {
  log_note("fluister uses its built-in Silero VAD, and does not read a VAD model file.");
  return new (std::nothrow) whisper_vad_context;
}

}  // namespace

SpeechOptions fluister::whisper_cpp::speech_options_of(const whisper_vad_params& params) {
  return {.threshold = params.threshold,
          .shortest_speech = params.min_speech_duration_ms / 1000.0,
          .shortest_pause = params.min_silence_duration_ms / 1000.0,
          .longest_speech = params.max_speech_duration_s > 0 ? params.max_speech_duration_s : HUGE_VAL,
          .margin = params.speech_pad_ms / 1000.0};
}

whisper_vad_params whisper_vad_default_params() {
  return {.threshold = 0.5f,
          .min_speech_duration_ms = 250,
          .min_silence_duration_ms = 100,
          .max_speech_duration_s = FLT_MAX,
          .speech_pad_ms = 30,
          .samples_overlap = 0.1f};
}

whisper_vad_context_params whisper_vad_default_context_params() { return {.n_threads = 4}; }

whisper_vad_context* whisper_vad_init_from_file_with_params(const char* /*path*/,
                                                            whisper_vad_context_params /*params*/) {
  return built_in_detector();
}

whisper_vad_context* whisper_vad_init_with_params(whisper_model_loader* /*loader*/,
                                                  whisper_vad_context_params /*params*/) {
  return built_in_detector();
}

void whisper_vad_free(whisper_vad_context* vad) { delete vad; }

void whisper_vad_reset_state(whisper_vad_context* vad) {
  if (vad != nullptr) vad->detector.reset();
}

bool whisper_vad_detect_speech_no_reset(whisper_vad_context* vad, const float* samples, int n_samples) {
  return or_else(false, [&] {
    if (!required(vad, "detector").detector) vad->detector.emplace();
    vad->probabilities = vad->detector->detect_to_end(span_of(samples, n_samples, "audio"));
    return true;
  });
}

bool whisper_vad_detect_speech(whisper_vad_context* vad, const float* samples, int n_samples) {
  whisper_vad_reset_state(vad);
  return whisper_vad_detect_speech_no_reset(vad, samples, n_samples);
}

int whisper_vad_n_probs(whisper_vad_context* vad) {
  return or_else(0, [&] { return static_cast<int>(required(vad, "detector").probabilities.size()); });
}

float* whisper_vad_probs(whisper_vad_context* vad) {
  return or_else<float*>(nullptr, [&] { return required(vad, "detector").probabilities.data(); });
}

whisper_vad_segments* whisper_vad_segments_from_probs(whisper_vad_context* vad, whisper_vad_params params) {
  return or_else<whisper_vad_segments*>(nullptr, [&] {
    return new whisper_vad_segments{find_speech(required(vad, "detector").probabilities, speech_options_of(params))};
  });
}

whisper_vad_segments* whisper_vad_segments_from_samples(whisper_vad_context* vad, whisper_vad_params params,
                                                        const float* samples, int n_samples) {
  return whisper_vad_detect_speech(vad, samples, n_samples) ? whisper_vad_segments_from_probs(vad, params) : nullptr;
}

int whisper_vad_segments_n_segments(whisper_vad_segments* segments) {
  return or_else(0, [&] { return static_cast<int>(required(segments, "list").ranges.size()); });
}

float whisper_vad_segments_get_segment_t0(whisper_vad_segments* segments, int index) {
  return boundary(segments, index, &TimeRange::start);
}

float whisper_vad_segments_get_segment_t1(whisper_vad_segments* segments, int index) {
  return boundary(segments, index, &TimeRange::end);
}

void whisper_vad_free_segments(whisper_vad_segments* segments) { delete segments; }
