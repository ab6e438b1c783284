#include "whisper/whisper_live.h"

#include <utility>

#include "audio/mel_stream.h"
#include "whisper/live_words.h"
#include "whisper/prompting.h"
#include "whisper/scheduler.h"

namespace fluister {
namespace {

// Kept short, because the decoder reads the previous text again at each update.
constexpr int kLiveContextTokens = 64;
constexpr double kMinLanguageProbability = 0.5;
constexpr int kMinSpeechForLanguage = 300;  // Frames.

TranscribeOptions adapted(TranscribeOptions options) {
  options.timestamps = false;
  options.word_timestamps = true;
  // An update adds few tokens. If hypotheses were ranked by their mean, one that adds none could never win.
  if (!options.length_penalty) options.length_penalty = 1;
  // Merging costs accuracy on overlapping speech, and a wrong live word is soon committed.
  if (options.merging == Merging::automatic) options.merging = Merging::off;
  return options;
}

class WhisperLive final : public LiveRecognizer {
 public:
  WhisperLive(WhisperModel& model, const TranscribeOptions& options)
      : model_(model),
        options_(adapted(options)),
        language_(check_options(model, options_)),
        settings_(model.make_settings(options_, RecoveryPolicy::for_live_audio(options_))),
        previous_(model.description(), options_) {
    model.warn_of_unmet_options(options_);
  }

  std::vector<LiveWord> find_words(const LiveRequest& live) override {
    const DecodeResult result = decode(make_request(live), live);
    last_language_ = result.survey.language.language;
    if (repeats_itself(result.attempt, options_) && live.is_draft) return {};
    const SpeechSpan open = {live.settled, live.speech.subspan(live.settled - live.first_frame)};
    std::vector<LiveWord> words = read_live_words(model_.tokenizer(), result, live.first_frame, open, *settings_);
    if (!words.empty() && result.survey.language.probability >= kMinLanguageProbability &&
        count_speech_frames(live.speech) >= kMinSpeechForLanguage)
      language_ = last_language_;
    return words;
  }

  std::optional<int> language() const override { return last_language_; }

 private:
  DecodeRequest make_request(const LiveRequest& live) {
    if (options_.condition_on_previous_text && !options_.language_per_window && !live.expired.empty()) {
      previous_.append(live.expired, std::nullopt);
      previous_.keep_last(kLiveContextTokens);
    }
    if (options_.language_per_window && model_.info.multilingual && live.committed.empty()) language_.reset();
    return {.settings = settings_,
            .kind = live.is_draft ? DecodeRequest::Kind::draft : DecodeRequest::Kind::regular,
            .mel = SharedFeatures(mel_of({live.samples.begin(), live.samples.end()}, model_.info.mel_bins)),
            .prompt = {previous_.tokens()},
            .committed = live.committed,
            .language = {.given = language_},
            .approximations = model_.approximations(options_),
            .seed = static_cast<std::uint64_t>(live.first_frame + std::ssize(live.speech)) << 16};
  }

  DecodeResult decode(DecodeRequest request, const LiveRequest& live) const {
    const auto job =
        std::make_shared<DecodeJob>(model_.description(), std::move(request), std::make_shared<Client>(), 0);
    model_.scheduler().submit(job);
    job->client->wait_until(job->finished, live.stay_responsive);
    model_.dispatcher->pass_on_notices(options_);
    if (job->failure) std::rethrow_exception(job->failure);
    return job->decoder.result();
  }

  WhisperModel& model_;
  TranscribeOptions options_;
  std::optional<int> language_;  // Once it is settled.
  std::shared_ptr<const DecodeSettings> settings_;
  PreviousText previous_;
  int last_language_ = 0;
};

}  // namespace

std::unique_ptr<LiveRecognizer> make_whisper_live(WhisperModel& model, const TranscribeOptions& options) {
  return std::make_unique<WhisperLive>(model, options);
}

}  // namespace fluister
