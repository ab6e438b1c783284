#include "fluister/stages.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "audio/mel_stream.h"
#include "base/errors.h"
#include "base/guarded.h"
#include "whisper/forward/graph_runner.h"
#include "whisper/language/language_ranks.h"
#include "whisper/whisper_model.h"

namespace fluister {

struct Stages::State {
  State(std::shared_ptr<LoadedModel> loaded, Listener listener)
      : owner(std::move(loaded)),
        model(as_whisper(*owner)),
        runner(*model.dispatcher),
        on_warning(std::move(listener)) {}

  const Dimensions& dimensions() const { return model.description().dimensions; }

  void encode() {
    const int rows = dimensions().encoder.positions;
    while (!runner.encode({encoded_mel, rows, merges_frames}, 1, {}, caches, {model.timings, nullptr})) caches = {};
    if (!on_warning) return;
    for (const Dispatcher::Notice& notice : model.dispatcher->take_notices()) on_warning(notice.text);
  }

  // Empty if the device was lost.
  std::span<float> decode_from(int position, std::size_t taken) {
    DecoderRows rows = sequence_rows(std::span(*tokens).subspan(position), position);
    rows.taken.resize(taken);
    std::iota(rows.taken.begin(), rows.taken.end(), static_cast<int>(rows.tokens.size() - taken));
    const WindowRows window = {&rows, &caches};
    return runner.decode({&window, 1}, logits, {model.timings, nullptr});
  }

  std::shared_ptr<LoadedModel> owner;
  WhisperModel& model;
  GraphRunner runner;
  Listener on_warning;
  KvCaches caches;
  std::vector<float> mel;
  Buffer logits;
  // What another device needs to take over.
  std::vector<float> encoded_mel;
  bool merges_frames = false;
  std::optional<std::vector<Token>> tokens;  // Those that are decoded, once a window is encoded.
};

Stages::Stages(const Model& model, Listener on_warning)
    : state_(guarded([&] { return std::make_unique<State>(model.loaded_, std::move(on_warning)); })) {}
Stages::Stages(Stages&&) noexcept = default;
Stages& Stages::operator=(Stages&&) noexcept = default;
Stages::~Stages() = default;

void Stages::set_samples(std::span<const float> samples) {
  constexpr std::size_t kMaxSamples = std::size_t{kWindowFrames} * kSamplesPerFrame;
  if (samples.size() > kMaxSamples) {
    fail(ErrorKind::invalid_argument, "A window has at most {} samples, not {}.", kMaxSamples, samples.size());
  }
  state_->mel = mel_of({samples.begin(), samples.end()}, state_->dimensions().mel_bins);
}

void Stages::set_mel(std::span<const float> mel) {
  const std::size_t size = std::size_t{kWindowFrames} * state_->dimensions().mel_bins;
  if (mel.size() != size) {
    fail(ErrorKind::invalid_argument, "This model's mel has {} values, not {}.", size, mel.size());
  }
  if (!std::all_of(mel.begin(), mel.end(), [](float value) { return std::isfinite(value); })) {
    fail(ErrorKind::invalid_argument, "The mel has a value that is not a finite number.");
  }
  state_->mel.assign(mel.begin(), mel.end());
}

void Stages::encode(Merging merging) {
  state_->merges_frames = state_->model.approximations({.merging = merging}).merging;
  state_->tokens.reset();
  guarded([&] {
    state_->encoded_mel = state_->mel;
    state_->encode();
  });
  state_->tokens.emplace();
}

std::span<const float> Stages::decode(std::span<const Token> tokens, int position) {
  if (!state_->tokens) fail(ErrorKind::invalid_argument, "Encode a window before decoding.");
  std::vector<Token>& decoded = *state_->tokens;
  if (position < 0 || position > std::ssize(decoded)) {
    fail(ErrorKind::invalid_argument, "Cannot decode at position {}: {} are decoded.", position, decoded.size());
  }
  const int room = state_->dimensions().decoder.positions - position;
  if (tokens.empty() || std::ssize(tokens) > room) {
    fail(ErrorKind::invalid_argument, "Cannot decode {} tokens at position {}: 1 to {} fit.", tokens.size(), position,
         room);
  }
  decoded.resize(position);
  try {
    return guarded([&] {
      decoded.insert(decoded.end(), tokens.begin(), tokens.end());
      std::span<float> logits = state_->decode_from(position, tokens.size());
      while (logits.empty()) {
        state_->caches = {};
        state_->encode();
        logits = state_->decode_from(0, tokens.size());
      }
      return logits;
    });
  } catch (...) {
    decoded.resize(position);
    throw;
  }
}

std::vector<LanguageProbability> Stages::detect_language() {
  const Tokenizer& tokenizer = state_->model.tokenizer();
  if (!tokenizer.multilingual()) return {{"en", 1}};
  return rank_languages(
      language_probabilities(decode({&tokenizer.special().start_of_transcript, 1}, 0), tokenizer.special()));
}

}  // namespace fluister
