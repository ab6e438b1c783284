#include "server/wyoming/utterance.h"

#include <algorithm>

#include "progress.h"

namespace fluister::server {
namespace {

// Far below the usual threshold of 0.5, so that a faint last word is not taken for silence.
constexpr float kMaxProbabilityOfSilence = 0.15f;
// These count chunks of 32 ms.
constexpr std::size_t kPauseChunks = 6;
constexpr std::size_t kUsualPieceChunks = 20 * kSampleRate / kVoiceChunkSamples;
constexpr std::size_t kMaxPieceChunks = 3 * kUsualPieceChunks;

bool is_silent(float probability) { return probability < kMaxProbabilityOfSilence; }

}  // namespace

Utterance::Utterance(Service& service, SharedModel model, TranscribeOptions options, const Cancellation& departure)
    : service_(service),
      model_(std::move(model)),
      options_(std::move(options)),
      departure_(departure),
      slot_(service.admission, departure) {
  model_->model.check(options_);
  options_.on_note = service.settings.on_note;
  options_.on_warning = service.settings.on_warning;
}

bool Utterance::is_in_pause() const {
  return speech_.size() >= kPauseChunks && std::ranges::all_of(std::span(speech_).last(kPauseChunks), is_silent);
}

void Utterance::add(std::span<const float> samples) {
  const double seconds = static_cast<double>(samples.size()) / kSampleRate;
  expect_duration_within(service_.settings.max_seconds, seconds_ += seconds);
  slot_.count_audio(seconds);
  samples_.insert(samples_.end(), samples.begin(), samples.end());
  while (samples_.size() >= (speech_.size() + 1) * kVoiceChunkSamples) {
    const std::span chunk = std::span(samples_).subspan(speech_.size() * kVoiceChunkSamples, kVoiceChunkSamples);
    detector_.detect(chunk, {&speech_.emplace_back(), 1});
    if (draft_ && !is_silent(speech_.back())) draft_->is_current = false;
    if (speech_.size() >= kUsualPieceChunks && is_in_pause()) {
      settle(speech_.size());
    } else if (speech_.size() >= kMaxPieceChunks) {
      settle(std::min_element(speech_.begin() + kUsualPieceChunks, speech_.end()) - speech_.begin());
    }
  }
}

std::unique_ptr<Utterance::Draft> Utterance::start_draft(std::size_t sample_count) {
  auto draft = std::make_unique<Draft>();
  TranscribeOptions options = options_;
  options.cancellation = &draft->cancellation;
  options.on_tick = [this, &cancellation = draft->cancellation] {
    if (departure_.requested()) cancellation.request();
  };
  const std::span samples = std::span(samples_).first(sample_count);
  draft->result = std::async(std::launch::async,
                             [model = model_, options, audio = audio_from_samples({samples.begin(), samples.end()})] {
                               return model->model.transcribe(*audio, options);
                             });
  return draft;
}

// Transcribes the first chunks for good. A count beyond the last whole chunk stands for all samples.
void Utterance::settle(std::size_t chunks) {
  const std::size_t sample_count = std::min(chunks * kVoiceChunkSamples, samples_.size());
  if (!draft_ || !draft_->is_current) {
    draft_.reset();
    slot_.hold();
    draft_ = start_draft(sample_count);
  }
  const Transcript& transcript = draft_->result.get();
  settled_text_ += transcript.text;
  if (!transcript.text.empty() && transcript.language != kUnknownLanguage) language_ = transcript.language;
  draft_.reset();
  samples_.erase(samples_.begin(), samples_.begin() + static_cast<std::ptrdiff_t>(sample_count));
  speech_.erase(speech_.begin(), speech_.begin() + static_cast<std::ptrdiff_t>(std::min(chunks, speech_.size())));
}

std::optional<std::string> Utterance::work_ahead() {
  slot_.count_audio(0);
  const bool has_draft = draft_ && draft_->result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  const std::string text = plain_line(settled_text_ + (has_draft ? draft_->result.get().text : ""));
  const bool is_news = (has_draft || text.size() > shown_text_.size()) && text != shown_text_;
  if (slot_.is_held() && is_in_pause() && !(draft_ && draft_->is_current) && !std::ranges::all_of(speech_, is_silent)) {
    draft_.reset();
    draft_ = start_draft(samples_.size());
  }
  return is_news ? std::optional(shown_text_ = text) : std::nullopt;
}

std::string Utterance::finish() {
  const cli::Clock::time_point start = cli::Clock::now();
  if (!samples_.empty()) settle(speech_.size() + 1);
  const double wait = cli::seconds_between(start, cli::Clock::now());
  service_.metrics.count_audio(seconds_);
  service_.metrics.count_transcription(wait);
  service_.settings.on_note(
      fmt::format("wyoming: {:.1f} s of audio, ready {:.2f} s after its end, with {}", seconds_, wait, model_->name));
  return plain_line(settled_text_);
}

}  // namespace fluister::server
