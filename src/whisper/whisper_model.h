#pragma once

#include <memory>

#include "family/loaded_model.h"
#include "runtime/approximations.h"
#include "whisper/decode_request.h"
#include "whisper/model_description.h"

namespace fluister {

class Scheduler;

// The Whisper family: a model on its devices, and the scheduler that runs it.
class WhisperModel final : public LoadedModel {
 public:
  // The chooser needs the model's size, and whether the CPU will save time by merging frames.
  using MakeChooser = std::function<std::unique_ptr<DeviceChooser>(const ModelOptions&, const Dimensions&, Merging)>;

  WhisperModel(WhisperCheckpoint checkpoint, const ModelOptions& options, const MakeChooser& make_chooser);
  ~WhisperModel() override;

  Capabilities capabilities() const override;
  int language_number(std::string_view code_or_name) const override;
  std::unique_ptr<FeatureStream> make_features(AudioSource& audio) const override;
  std::unique_ptr<Recognizer> make_recognizer(const TranscribeOptions& options, Recording& recording) override;
  std::string join_text(std::span<const Segment> segments) const override;
  std::unique_ptr<LiveRecognizer> make_live_recognizer(const TranscribeOptions& options) override;
  std::string detokenize(std::span<const Token> tokens) const override { return tokenizer().decode(tokens); }
  std::string_view token_bytes(Token token) const override { return tokenizer().bytes(token); }
  const SpecialTokens& special_tokens() const override { return tokenizer().special(); }
  Timings benchmark(const Cancellation* cancellation) const override;

  const ModelDescription& description() const { return description_; }
  const Tokenizer& tokenizer() const { return description_.tokenizer; }
  std::uint64_t fingerprint() const { return fingerprint_; }
  Scheduler& scheduler() { return *scheduler_; }

  // For the devices that are in use now.
  Approximations approximations(const TranscribeOptions& options) const;
  // The rules of `policy` are counted in this model's timings.
  std::shared_ptr<const DecodeSettings> make_settings(const TranscribeOptions& options, RecoveryPolicy policy);
  // Warns of approximations that the devices cannot do, and of a task that the model only seems to do.
  void warn_of_unmet_options(const TranscribeOptions& options) const;

 private:
  ModelDescription description_;
  std::uint64_t fingerprint_;
  Approximations proven_;
  std::unique_ptr<Scheduler> scheduler_;
};

// For the parts of the public API that only Whisper has. Throws if `model` is of another family.
WhisperModel& as_whisper(LoadedModel& model);

}  // namespace fluister
