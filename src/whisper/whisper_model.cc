#include "whisper/whisper_model.h"

#include <algorithm>
#include <utility>

#include "audio/mel_stream.h"
#include "base/errors.h"
#include "fluister/languages.h"
#include "whisper/benchmark.h"
#include "whisper/forward/alignment_heads.h"
#include "whisper/forward/whisper_instance.h"
#include "whisper/proven_approximations.h"
#include "whisper/scheduler.h"
#include "whisper/whisper_live.h"
#include "whisper/whisper_recognizer.h"

namespace fluister {

WhisperModel::WhisperModel(WhisperCheckpoint checkpoint, const ModelOptions& options, const MakeChooser& make_chooser)
    : description_{checkpoint.dimensions,
                   Tokenizer(std::move(checkpoint.vocabulary), checkpoint.dimensions.vocabulary_size),
                   knows_alignment_heads(checkpoint)},
      fingerprint_(fingerprint_of(checkpoint)),
      proven_(approximations_proven_for(checkpoint)) {
  const Dimensions& dimensions = description_.dimensions;
  info = {
      .format = checkpoint.format,
      .mel_bins = dimensions.mel_bins,
      .encoder_layers = dimensions.encoder.layers,
      .decoder_layers = dimensions.decoder.layers,
      .width = dimensions.encoder.width,
      .heads = dimensions.encoder.heads,
      .encoder_positions = dimensions.encoder.positions,
      .decoder_positions = dimensions.decoder.positions,
      .vocabulary_size = dimensions.vocabulary_size,
      .multilingual = tokenizer().multilingual(),
  };
  info.family = "whisper";
  for (int language = 0; language < (info.multilingual ? special_tokens().language_count : 1); ++language)
    info.languages.emplace_back(language_code(language));
  dispatcher = std::make_unique<Dispatcher>(
      options,
      [&](const ModelOptions& kept) {
        return make_chooser(kept, dimensions, proven_.merging ? Merging::on : Merging::off);
      },
      [weights = std::move(checkpoint), proven = proven_](const ModelOptions& named) {
        return std::make_shared<WhisperInstance>(weights, proven, named);
      });
  const ModelInstance::Limits limits = dispatcher->status().limits;
  info.frozen_padding = limits.has_frozen_padding;
  info.merges_frames = proven_.merging;
  info.batch_windows = limits.batch_windows;
  scheduler_ = std::make_unique<Scheduler>(*dispatcher, timings);
}

WhisperModel::~WhisperModel() = default;

Capabilities WhisperModel::capabilities() const {
  return {.translates = info.multilingual,
          .takes_prompt = true,
          .takes_hotwords = true,
          .takes_language = true,
          .has_whisper_search = true,
          .only_language = info.multilingual ? std::nullopt : std::optional(find_language("en")),
          .default_language = find_language("en")};
}

int WhisperModel::language_number(std::string_view code_or_name) const {
  return description_.language_number(code_or_name);
}

std::unique_ptr<FeatureStream> WhisperModel::make_features(AudioSource& audio) const {
  return std::make_unique<MelStream>(audio, description_.dimensions.mel_bins);
}

std::unique_ptr<Recognizer> WhisperModel::make_recognizer(const TranscribeOptions& options, Recording& recording) {
  return std::make_unique<WhisperRecognizer>(*this, options, recording);
}

std::unique_ptr<LiveRecognizer> WhisperModel::make_live_recognizer(const TranscribeOptions& options) {
  return make_whisper_live(*this, options);
}

Timings WhisperModel::benchmark(const Cancellation* cancellation) const { return run_benchmark(*this, cancellation); }

// The tokens are decoded together, because the bytes of one character can lie in two segments.
std::string WhisperModel::join_text(std::span<const Segment> segments) const {
  std::vector<Token> tokens;
  for (const Segment& segment : segments) tokens.insert(tokens.end(), segment.tokens.begin(), segment.tokens.end());
  return tokenizer().decode(tokens);
}

Approximations WhisperModel::approximations(const TranscribeOptions& options) const {
  return choose_approximations(proven_, dispatcher->status(), options);
}

std::shared_ptr<const DecodeSettings> WhisperModel::make_settings(const TranscribeOptions& options,
                                                                  RecoveryPolicy policy) {
  if (!description_.aligns_well) policy.distrust_alignment();
  policy.count_in(timings);
  return std::make_shared<const DecodeSettings>(tokenizer(), options, policy);
}

void WhisperModel::warn_of_unmet_options(const TranscribeOptions& options) const {
  warn_of_unavailable_approximations(dispatcher->status(), options);
  if (options.task == Task::translate && info.decoder_layers < info.encoder_layers) {
    say(options.on_warning,
        "Turbo and distilled models cannot translate: expect the spoken language. Use medium or large-v3.");
  }
  if (options.speaker_turns && info.multilingual) {
    say(options.on_warning,
        "Speaker turns need a tinydiarize model, such as small.en-tdrz. Those are English-only, but this model is "
        "multilingual, so expect no turns.");
  }
  if (const auto high = std::ranges::find_if(options.temperatures, [](double value) { return value > 1 + 1e-6; });
      high != options.temperatures.end()) {
    say(options.on_warning, "The temperature is {:g}. Above 1, Whisper samples nearly random text. Use 0 to 1.", *high);
  }
}

WhisperModel& as_whisper(LoadedModel& model) {
  auto* whisper = dynamic_cast<WhisperModel*>(&model);
  if (whisper == nullptr) fail(ErrorKind::invalid_argument, "This function needs a Whisper model, such as small.");
  return *whisper;
}

}  // namespace fluister
