#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "audio/feature_stream.h"
#include "base/timing_sheet.h"
#include "family/live_recognizer.h"
#include "family/recognizer.h"
#include "fluister/model.h"
#include "runtime/dispatcher.h"

namespace fluister {

// What a model can be asked to do.
struct Capabilities {
  bool translates = false;    // Into English.
  bool takes_prompt = false;  // Also a prefix.
  bool takes_hotwords = false;
  bool takes_language = false;  // Whether the caller may say which language is spoken.
  // Beams, sampling, penalties, grammars, suppressed tokens, speaker turns and approximations.
  bool has_whisper_search = false;
  std::optional<int> only_language;     // Set if it knows just one, which then need not be detected.
  std::optional<int> default_language;  // For a transcript whose language was not detected. None: it is unknown.
};

// A model of any family, loaded on its devices. This and Recognizer are all that src/transcribe needs in order to
// transcribe a recording. A family implements both, and transcribe/families.h chooses the family. Thread-safe.
struct LoadedModel {
  LoadedModel() = default;
  LoadedModel(const LoadedModel&) = delete;
  LoadedModel& operator=(const LoadedModel&) = delete;
  virtual ~LoadedModel() = default;

  virtual Capabilities capabilities() const = 0;
  // The number of a language, as in fluister/languages.h. Throws if this model does not know it.
  virtual int language_number(std::string_view code_or_name) const = 0;

  // Computes the model's input from `audio`, which outlives the result.
  virtual std::unique_ptr<FeatureStream> make_features(AudioSource& audio) const = 0;
  // Starts on one recording. Both arguments outlive the result.
  virtual std::unique_ptr<Recognizer> make_recognizer(const TranscribeOptions& options, Recording& recording) = 0;
  // The same for a stream. It checks `options` itself.
  virtual std::unique_ptr<LiveRecognizer> make_live_recognizer(const TranscribeOptions& options) = 0;
  // The text of a whole transcript.
  virtual std::string join_text(std::span<const Segment> segments) const = 0;

  // As the functions of Model with these names.
  virtual std::string detokenize(std::span<const Token> tokens) const = 0;
  virtual std::string_view token_bytes(Token token) const = 0;
  virtual const SpecialTokens& special_tokens() const = 0;
  virtual Timings benchmark(const Cancellation* cancellation) const = 0;

  ModelInfo info;
  TimingSheet timings;
  std::unique_ptr<Dispatcher> dispatcher;
};

// Throws if `options` asks for something that `model` cannot do. Returns the language, unless it is to be detected.
std::optional<int> check_options(const LoadedModel& model, const TranscribeOptions& options);

}  // namespace fluister
