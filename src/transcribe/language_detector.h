#pragma once

#include <optional>

#include "family/recognizer.h"
#include "fluister/transcribe_options.h"

namespace fluister {

// Settles the language that a recording starts in, from the guesses for its first windows.
//
// It takes the first guess that is probable enough, or else the best of three. Windows without speech do not count.
// In the sequential mode the first window decides, as in openai/whisper.
class LanguageDetector {
 public:
  // With a `known` language there is nothing to detect, and the callbacks of `options` are not called.
  LanguageDetector(const TranscribeOptions& options, std::optional<int> known) : options_(options), language_(known) {}

  std::optional<int> language() const { return language_; }

  void consider(const LanguageGuess& guess, bool has_speech);
  // Takes the best guess so far, if there is one and the language is still open.
  void settle();

 private:
  const TranscribeOptions& options_;
  std::optional<int> language_;
  std::optional<LanguageGuess> best_;
  int guesses_ = 0;
};

}  // namespace fluister
