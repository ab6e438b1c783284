#include "parakeet/parakeet_model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "audio/built_in_clips.h"
#include "audio/mel_stream.h"
#include "base/errors.h"
#include "base/memory.h"
#include "fluister/languages.h"
#include "fluister/stages.h"
#include "parakeet/network.h"
#include "parakeet/parakeet_live.h"
#include "parakeet/parakeet_recognizer.h"

namespace fluister::parakeet {
namespace {

SpecialTokens all_at(Token id) { return {id, id, id, 0, id, id, id, id, id, id, id}; }

}  // namespace

ParakeetModel::ParakeetModel(ParakeetCheckpoint checkpoint, const ModelOptions& options,
                             const Dispatcher::MakeChooser& make_chooser)
    : dimensions_(checkpoint.dimensions),
      vocabulary_(checkpoint.pieces),
      fingerprint_(fingerprint_of(checkpoint)),
      special_(all_at(dimensions_.blank())) {
  info = {
      .format = checkpoint.format,
      .mel_bins = dimensions_.mel_bins,
      .encoder_layers = dimensions_.layers,
      .decoder_layers = dimensions_.decoder_layers,
      .width = dimensions_.width,
      .heads = dimensions_.heads,
      .encoder_positions = divide_up(kWindowFrames, dimensions_.frames_per_row()),
      .vocabulary_size = dimensions_.text_tokens + 1,
      .multilingual = vocabulary_.languages().size() > 1,
      .family = "parakeet",
  };
  for (const int language : vocabulary_.languages()) info.languages.emplace_back(language_code(language));
  dispatcher = std::make_unique<Dispatcher>(options, make_chooser,
                                            [weights = std::move(checkpoint), this](const ModelOptions& named) {
                                              return std::make_shared<Instance>(weights, fingerprint_, named);
                                            });
  info.batch_windows = dispatcher->status().limits.batch_windows;
  scheduler_ = std::make_unique<PassScheduler>(dimensions_, *dispatcher, timings);
}

Capabilities ParakeetModel::capabilities() const {
  return {.takes_hotwords = true,
          .takes_language = true,
          .only_language = info.multilingual ? std::nullopt : std::optional(vocabulary_.languages().front())};
}

int ParakeetModel::language_number(std::string_view code_or_name) const {
  const int language = find_language(code_or_name);
  if (std::ranges::count(vocabulary_.languages(), language) == 0) {
    fail(ErrorKind::invalid_argument, "This model does not know {}, but only {}. Use a Whisper model such as turbo.",
         language_name(language), fmt::join(info.languages, ", "));
  }
  return language;
}

std::unique_ptr<FeatureStream> ParakeetModel::make_features(AudioSource& audio) const {
  return std::make_unique<MelStream>(audio, dimensions_.mel_bins, MelKind::nemo);
}

std::unique_ptr<Recognizer> ParakeetModel::make_recognizer(const TranscribeOptions& options, Recording& recording) {
  return make_parakeet_recognizer(*this, options, recording);
}

std::unique_ptr<LiveRecognizer> ParakeetModel::make_live_recognizer(const TranscribeOptions& options) {
  return make_parakeet_live(*this, options);
}

std::string ParakeetModel::join_text(std::span<const Segment> segments) const {
  std::string text;
  for (const Segment& segment : segments) text += segment.text;
  return text;
}

std::string ParakeetModel::detokenize(std::span<const Token> tokens) const {
  std::string text;
  for (const Token token : tokens) text += vocabulary_.text(token);
  return text;
}

std::shared_ptr<const SearchSettings> ParakeetModel::make_settings(const TranscribeOptions& options,
                                                                   std::optional<int> language) const {
  auto settings = std::make_shared<const SearchSettings>(
      SearchSettings{{options.hotwords, vocabulary_},
                     language && info.multilingual ? vocabulary_.foreign_to(*language) : std::vector<Token>()});
  if (!settings->hotwords.unspelled().empty()) {
    say(options.on_warning, "This model lacks some characters of these hotwords, so it cannot write them: {}.",
        fmt::join(settings->hotwords.unspelled(), ", "));
  }
  return settings;
}

Timings ParakeetModel::benchmark(const Cancellation* cancellation) const {
  TimingSheet sheet;
  const std::vector<float> samples = built_in_speech(std::size_t{kWindowFrames} * kSamplesPerFrame);
  Stopwatch watch;
  const Jobs window = {std::make_shared<Job>()};
  window.front()->mel = SharedFeatures(mel_of(samples, dimensions_.mel_bins, MelKind::nemo));
  sheet.add(Stage::mel, watch.lap());
  window.front()->settings = make_settings({}, std::nullopt);
  for (int run = 0; run < kFullWindowsPerPass; ++run) run_pass(window, dimensions_, *dispatcher, sheet, cancellation);
  return sheet.totals();
}

}  // namespace fluister::parakeet
