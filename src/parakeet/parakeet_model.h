#pragma once

#include <memory>

#include "family/loaded_model.h"
#include "parakeet/formats/parakeet_checkpoint.h"
#include "parakeet/pass_scheduler.h"
#include "parakeet/vocabulary.h"

namespace fluister::parakeet {

// The Parakeet family: a FastConformer encoder and a token-and-duration transducer, on their devices.
class ParakeetModel final : public LoadedModel {
 public:
  ParakeetModel(ParakeetCheckpoint checkpoint, const ModelOptions& options,
                const Dispatcher::MakeChooser& make_chooser);

  Capabilities capabilities() const override;
  int language_number(std::string_view code_or_name) const override;
  std::unique_ptr<FeatureStream> make_features(AudioSource& audio) const override;
  std::unique_ptr<Recognizer> make_recognizer(const TranscribeOptions& options, Recording& recording) override;
  std::unique_ptr<LiveRecognizer> make_live_recognizer(const TranscribeOptions& options) override;
  std::string join_text(std::span<const Segment> segments) const override;
  std::string detokenize(std::span<const Token> tokens) const override;
  std::string_view token_bytes(Token token) const override { return vocabulary_.text(token); }
  const SpecialTokens& special_tokens() const override { return special_; }
  Timings benchmark(const Cancellation* cancellation) const override;

  const Dimensions& dimensions() const { return dimensions_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  std::uint64_t fingerprint() const { return fingerprint_; }
  PassScheduler& scheduler() { return *scheduler_; }

  // Warns of hotwords that the model cannot write.
  std::shared_ptr<const SearchSettings> make_settings(const TranscribeOptions& options,
                                                      std::optional<int> language) const;

 private:
  Dimensions dimensions_;
  Vocabulary vocabulary_;
  std::uint64_t fingerprint_;
  SpecialTokens special_;
  std::unique_ptr<PassScheduler> scheduler_;
};

}  // namespace fluister::parakeet
