#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "fluister/export.h"
#include "fluister/model.h"

namespace fluister {

inline constexpr int kWindowFrames = 3000;  // Mel frames in the model's window of 30 s.

// The single stages under Model::transcribe(), for one window. Used by one thread at a time.
class FLUISTER_API Stages {
 public:
  using Listener = std::function<void(std::string_view)>;

  // `on_warning` hears if a device is lost. Another then takes over where it was.
  explicit Stages(const Model& model, Listener on_warning = {});
  Stages(Stages&&) noexcept;
  Stages& operator=(Stages&&) noexcept;
  ~Stages();

  // Computes the mel of at most 30 s of samples, padded with zeros as in the sequential mode.
  void set_samples(std::span<const float> samples);
  // `mel` is [kWindowFrames][mel_bins].
  void set_mel(std::span<const float> mel);

  // Runs the encoder, and forgets the tokens decoded so far.
  void encode(Merging merging = Merging::off);

  // Puts `tokens` at `position` and after, in place of what was there. Earlier positions must have been decoded.
  // Returns logits as [tokens][vocabulary_size], before any logit rule. They last until the next call.
  // At int8 precision, those of unlikely tokens are rougher than the others.
  std::span<const float> decode(std::span<const Token> tokens, int position);

  // Of the encoded window, the most probable first. It decodes one token, at position 0.
  std::vector<LanguageProbability> detect_language();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fluister
