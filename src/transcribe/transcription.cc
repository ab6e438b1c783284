#include "transcribe/transcription.h"

#include <utility>

#include "base/errors.h"
#include "fluister/languages.h"
#include "transcribe/journal.h"
#include "transcribe/language_detector.h"
#include "transcribe/read_ahead.h"
#include "transcribe/transcript_builder.h"

namespace fluister {
namespace {

class Transcription final : public Recording {
 public:
  Transcription(LoadedModel& model, AudioSource& audio, const TranscribeOptions& options)
      : model_(model),
        audio_(audio),
        options_(options),
        language_(options, check_options(model, options)),
        reader_(
            audio, [&](AudioSource& source) { return model.make_features(source); }, options, model.timings),
        read_ahead_(reader_),
        journal_(options),
        builder_(options),
        recognizer_(model.make_recognizer(options, *this)) {}

  Transcript run() {
    while (has_work()) {
      if (options_.on_tick) options_.on_tick();
      throw_if_cancelled(options_.cancellation);
      wants_audio() ? read() : recognizer_->wait(kTimeBetweenCancellationChecks);
      recognizer_->advance();
      take_output();
      // The last result need not be written if the transcript follows at once.
      if (has_work() || read_ahead_.has_failed()) journal_.flush();
    }
    read_ahead_.rethrow_failure();
    return finish();
  }

  std::optional<int> language() const override { return language_.language(); }
  void settle_language() override { language_.settle(); }
  bool has_more_audio() const override { return read_ahead_.is_open(); }

  void report(const DecodeReport& report) override {
    if (report.language) language_.consider(*report.language, report.has_speech);
    builder_.add_placement(report.placement);
    if (!report.next_window) return;
    reader_.resume_at(*report.next_window);
    awaits_next_start_ = false;
  }

  std::optional<std::string> find_result(std::uint64_t key) const override { return journal_.find(key); }
  void save_result(std::uint64_t key, const std::string& result) override { journal_.add(key, result); }

 private:
  bool has_work() const { return recognizer_->holds_windows() || read_ahead_.is_open(); }

  bool wants_audio() const {
    return read_ahead_.is_open() && !awaits_next_start_ &&
           (read_ahead_.is_busy() || !recognizer_->holds_windows() || recognizer_->wants_window());
  }

  void read() {
    using enum ReadAhead::Blocking;
    std::optional<AudioWindow> window = read_ahead_.poll(recognizer_->holds_windows() ? forbidden : allowed);
    if (!window) return;
    awaits_next_start_ = window->is_open_ended;
    recognizer_->add_window(*std::move(window));
  }

  void take_output() {
    while (recognizer_->holds_windows()) {
      WindowOutput output = recognizer_->take_output();
      const bool is_finished = output.is_finished;
      builder_.add_output(std::move(output));
      if (!is_finished) return;
    }
    if (!read_ahead_.is_busy()) builder_.report_progress(reader_.position());
  }

  Transcript finish() {
    language_.settle();
    Transcript transcript = builder_.finish(reader_, audio_.lost_spans());
    // Audio without speech has no language to detect, and no device has worked on it.
    const std::optional<int> fallback = language() ? language() : model_.capabilities().default_language;
    if (transcript.language.empty()) transcript.language = fallback ? language_code(*fallback) : kUnknownLanguage;
    if (transcript.placement.encode.empty()) transcript.placement = recognizer_->placement();
    transcript.text = model_.join_text(transcript.segments);
    return transcript;
  }

  const LoadedModel& model_;
  const AudioSource& audio_;
  const TranscribeOptions& options_;
  LanguageDetector language_;
  WindowReader reader_;
  ReadAhead read_ahead_;
  bool awaits_next_start_ = false;
  Journal journal_;
  TranscriptBuilder builder_;
  std::unique_ptr<Recognizer> recognizer_;  // Last, so that its work is stopped before a stalled read is waited for.
};

}  // namespace

Transcript run_transcription(LoadedModel& model, AudioSource& audio, const TranscribeOptions& options) {
  return Transcription(model, audio, options).run();
}

}  // namespace fluister
