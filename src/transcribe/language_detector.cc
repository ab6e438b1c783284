#include "transcribe/language_detector.h"

#include "fluister/languages.h"

namespace fluister {
namespace {

constexpr int kMaxLanguageGuesses = 3;

}  // namespace

void LanguageDetector::consider(const LanguageGuess& guess, bool has_speech) {
  const bool first_decides = options_.sequential;
  if (language_ || (!has_speech && !first_decides)) return;
  if (!best_ || guess.probability > best_->probability) best_ = guess;
  if (first_decides || best_->probability >= kClearLanguageProbability || ++guesses_ == kMaxLanguageGuesses) settle();
}

void LanguageDetector::settle() {
  if (language_ || !best_) return;
  language_ = best_->language;
  if (options_.on_language_ranks && !best_->ranks.empty()) options_.on_language_ranks(best_->ranks);
  if (options_.on_language) options_.on_language(language_code(best_->language), best_->probability);
}

}  // namespace fluister
