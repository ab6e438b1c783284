#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "fluister/export.h"
#include "fluister/model.h"

namespace fluister {

inline constexpr int kWindowFrames = 3000;  // Mel frames in the model's window of 30 s.

// Runs the stages of Model::transcribe() one at a time, on a single window. Only one thread at a time may use an
// instance.
class FLUISTER_API Stages {
 public:
  using Listener = std::function<void(std::string_view)>;

  // `on_warning` is called if a device fails. Another device then continues from the same state.
  explicit Stages(const Model& model, Listener on_warning = {});
  Stages(Stages&&) noexcept;
  Stages& operator=(Stages&&) noexcept;
  ~Stages();

  // Computes the mel spectrogram of at most 30 s of samples, padded with zeros as in the sequential mode.
  void set_samples(std::span<const float> samples);
  // `mel` is [kWindowFrames][mel_bins].
  void set_mel(std::span<const float> mel);

  // Runs the encoder, and discards the tokens decoded so far.
  void encode(Merging merging = Merging::off);

  // Runs the decoder on `tokens`, starting at `position`, and replaces what the KV cache held from there on. Earlier
  // positions must have been decoded. Returns logits as [tokens][vocabulary_size], before any logit filter. They are
  // valid until the next call. At int8 precision, the logits of unlikely tokens are less accurate than the others.
  std::span<const float> decode(std::span<const Token> tokens, int position);

  // Ranks the languages of the encoded window, most probable first. This decodes one token at position 0.
  std::vector<LanguageProbability> detect_language();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fluister
