#include "fluister/model.h"

#include <algorithm>

#include "base/errors.h"
#include "base/guarded.h"
#include "transcribe/families.h"
#include "transcribe/transcription.h"
#include "transcribe/with_speakers.h"
#include "whisper/whisper_model.h"

namespace fluister {

Model::Model(const std::filesystem::path& path, const ModelOptions& options) {
  Stopwatch watch;
  loaded_ = guarded([&] { return load_model(path, options); });
  loaded_->timings.add(Stage::load, watch.lap());
}

Model Model::with_random_weights(std::string_view shape, const ModelOptions& options) {
  Model model;
  model.loaded_ = guarded([&] { return load_random_model(shape, options); });
  return model;
}

const ModelInfo& Model::info() const { return loaded_->info; }

DeviceInfo Model::encode_device() const { return loaded_->dispatcher->status().encoder; }

DeviceInfo Model::decode_device() const { return loaded_->dispatcher->status().decoder; }

std::vector<DeviceInfo> Model::devices() const {
  const Dispatcher::Status status = loaded_->dispatcher->status();
  return status.side ? std::vector{status.decoder, *status.side} : std::vector{status.decoder};
}

void Model::check(const TranscribeOptions& options) const {
  validate(options);
  check_options(*loaded_, options);
}

Transcript Model::transcribe(AudioSource& audio, const TranscribeOptions& options) const {
  validate(options);
  Transcript transcript = guarded([&] {
    if (options.speaker_model) return transcribe_with_speakers(*loaded_, audio, options, *options.speaker_model);
    return run_transcription(*loaded_, audio, options);
  });
  // Nothing in its files tells a tinydiarize model from an ordinary English-only one.
  if (options.speaker_turns && !info().multilingual &&
      std::ranges::none_of(transcript.segments, &Segment::speaker_turn)) {
    say(options.on_warning, "No speaker turn was found. Only a tinydiarize model, such as small.en-tdrz, marks them.");
  }
  return transcript;
}

Timings Model::timings() const { return loaded_->timings.totals(); }

Timings Model::benchmark(const Cancellation* cancellation) const {
  return guarded([&] { return loaded_->benchmark(cancellation); });
}

std::optional<Ceilings> Model::measure_ceilings() const { return loaded_->dispatcher->measure_ceilings(); }

std::vector<Token> Model::tokenize(std::string_view text) const {
  return as_whisper(*loaded_).tokenizer().encode(text);
}

std::string Model::detokenize(std::span<const Token> tokens) const { return loaded_->detokenize(tokens); }

std::string_view Model::token_bytes(Token token) const { return loaded_->token_bytes(token); }

const SpecialTokens& Model::special_tokens() const { return loaded_->special_tokens(); }

std::vector<Token> Model::non_speech_tokens() const { return as_whisper(*loaded_).tokenizer().non_speech_tokens(); }

std::vector<Token> Model::start_tokens(std::string_view language, Task task) const {
  return as_whisper(*loaded_).description().start_tokens(loaded_->language_number(language), task);
}

}  // namespace fluister
