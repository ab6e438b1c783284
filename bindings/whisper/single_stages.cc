#include <algorithm>

#include "fluister/languages.h"
#include "handles.h"

using namespace fluister;
using namespace fluister::whisper_cpp;

namespace {

void set_window(whisper_state& state, int bins, int first_frame) {
  // A window may start past the end of a mel, where it holds zeros. whisper.cpp's benchmark relies on that.
  if (first_frame < 0 || (first_frame >= state.frames && !state.mel)) {
    refuse(fmt::format("Cannot start at frame {}: the audio has {} frames.", first_frame, state.frames));
  }
  if (!state.mel) {
    const std::span rest = std::span(state.samples).subspan(std::size_t{WHISPER_HOP_LENGTH} * first_frame);
    return state.stages.set_samples(rest.first(std::min<std::size_t>(rest.size(), WHISPER_HOP_LENGTH * kWindowFrames)));
  }
  std::vector<float> window(std::size_t{kWindowFrames} * bins);
  for (int frame = 0; frame < std::min(kWindowFrames, state.frames - first_frame); ++frame) {
    for (int bin = 0; bin < bins; ++bin) {
      window[frame * bins + bin] = (*state.mel)[static_cast<std::size_t>(bin) * state.frames + first_frame + frame];
    }
  }
  state.stages.set_mel(window);
}

}  // namespace

int whisper_pcm_to_mel_with_state(whisper_context* /*context*/, whisper_state* state, const float* samples,
                                  int n_samples, int /*n_threads*/) {
  return or_else(-1, [&] {
    required(state, "state").set_samples(span_of(samples, n_samples, "audio"));
    return 0;
  });
}

int whisper_set_mel_with_state(whisper_context* context, whisper_state* state, const float* mel, int n_len, int n_mel) {
  return or_else(-1, [&] {
    const int bins = required(context, "context").model.info().mel_bins;
    if (n_mel != bins || n_len < 0)
      refuse(fmt::format("The mel is {} x {}, but must have {} bins.", n_mel, n_len, bins));
    std::vector<float>& own = required(state, "state").mel.emplace(static_cast<std::size_t>(n_len) * bins);
    if (mel != nullptr) std::copy_n(mel, own.size(), own.begin());
    state->samples.clear();
    state->frames = n_len;
    return 0;
  });
}

int whisper_encode_with_state(whisper_context* context, whisper_state* state, int first_frame, int /*n_threads*/) {
  return or_else(-1, [&] {
    set_window(required(state, "state"), required(context, "context").model.info().mel_bins, first_frame);
    state->stages.encode();
    return 0;
  });
}

int whisper_decode_with_state(whisper_context* /*context*/, whisper_state* state, const whisper_token* tokens,
                              int n_tokens, int n_past, int /*n_threads*/) {
  return or_else(-1, [&] {
    const std::span logits = required(state, "state").stages.decode(span_of(tokens, n_tokens, "tokens"), n_past);
    state->logits.assign(logits.begin(), logits.end());
    return 0;
  });
}

int whisper_lang_auto_detect_with_state(whisper_context* context, whisper_state* state, int offset_ms, int n_threads,
                                        float* probabilities) {
  if (whisper_encode_with_state(context, state, offset_ms / 10, n_threads) != 0) return -1;
  return or_else(-1, [&] {
    const std::vector<LanguageProbability> ranks = state->stages.detect_language();
    if (probabilities != nullptr) {
      std::fill_n(probabilities, kLanguageCount, 0.0f);
      for (const auto& [code, probability] : ranks)
        probabilities[find_language(code)] = static_cast<float>(probability);
    }
    return find_language(ranks.front().code);
  });
}

int whisper_n_len_from_state(whisper_state* state) {
  return or_else(0, [&] { return required(state, "state").frames; });
}

float* whisper_get_logits_from_state(whisper_state* state) {
  return or_else<float*>(nullptr, [&] {
    if (required(state, "state").logits.empty())
      refuse("There are logits only after whisper_decode(), not after whisper_full().");
    return state->logits.data();
  });
}

int whisper_pcm_to_mel(whisper_context* context, const float* samples, int n_samples, int n_threads) {
  return whisper_pcm_to_mel_with_state(context, own_state(context), samples, n_samples, n_threads);
}
int whisper_set_mel(whisper_context* context, const float* mel, int n_len, int n_mel) {
  return whisper_set_mel_with_state(context, own_state(context), mel, n_len, n_mel);
}
int whisper_encode(whisper_context* context, int first_frame, int n_threads) {
  return whisper_encode_with_state(context, own_state(context), first_frame, n_threads);
}
int whisper_decode(whisper_context* context, const whisper_token* tokens, int n_tokens, int n_past, int n_threads) {
  return whisper_decode_with_state(context, own_state(context), tokens, n_tokens, n_past, n_threads);
}
int whisper_lang_auto_detect(whisper_context* context, int offset_ms, int n_threads, float* probabilities) {
  return whisper_lang_auto_detect_with_state(context, own_state(context), offset_ms, n_threads, probabilities);
}
int whisper_n_len(whisper_context* context) { return whisper_n_len_from_state(own_state(context)); }
float* whisper_get_logits(whisper_context* context) { return whisper_get_logits_from_state(own_state(context)); }
