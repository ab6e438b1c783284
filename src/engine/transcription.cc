#include "engine/transcription.h"

#include <algorithm>
#include <deque>
#include <future>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "engine/passage.h"
#include "engine/scheduler.h"
#include "text/languages.h"
#include "text/trim.h"

namespace fluister {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenCancellationChecks{20};

// Appends `device` to names that are joined by '+', unless it is among them.
void add_name(std::string& names, const std::string& device) {
  if (('+' + names + '+').find('+' + device + '+') == std::string::npos) names += (names.empty() ? "" : "+") + device;
}

class Transcription {
 public:
  Transcription(LoadedModel& model, AudioSource& audio, const TranscribeOptions& options)
      : model_(model),
        options_(options),
        reader_(audio, model.dimensions.mel_bins, options, model.timings),
        prompt_(model.dimensions.decoder.positions) {
    if (!options.language.empty()) {
      set_language(model.language_number(options.language));
    } else if (!model.info.multilingual) {
      set_language(find_language("en"));
    }
    if (options.task == Task::translate && model.info.decoder_layers < model.info.encoder_layers) {
      warn("Turbo and distilled models cannot translate: expect the spoken language. Use medium or large-v3.");
    }
    set_prompt();
  }
  Transcription(const Transcription&) = delete;
  Transcription& operator=(const Transcription&) = delete;
  ~Transcription() { client_->stop.request(); }

  Transcript run() {
    while (!entries_.empty() || is_reading()) {
      throw_if_cancelled(options_.cancellation);
      wants_audio() ? read() : client_->wait_for_news(kTimeBetweenCancellationChecks);
      pass_on_notices();
      collect();
      submit();
      publish();
    }
    pass_on_notices();
    if (read_failure_) std::rethrow_exception(read_failure_);
    return finish();
  }

 private:
  struct Entry {
    Passage passage;
    std::shared_ptr<Ticket> ticket;
  };

  void warn(std::string_view message) const {
    if (options_.on_warning) options_.on_warning(message);
  }

  void pass_on_notices() const {
    if (!options_.on_warning) return;  // They wait for a caller who listens.
    for (const auto& [text, is_warning] : model_.dispatcher->take_notices()) {
      if (const auto& callback = is_warning ? options_.on_warning : options_.on_note) callback(text);
    }
  }

  void set_language(int language) {
    model_.start_tokens(language, options_.task);  // Refuses a task that this model cannot do.
    language_ = language;
    transcript_.language = language_code(language);
  }

  void set_prompt() {
    if (trim(options_.prompt).empty()) return;
    const std::vector<Token> tokens = model_.tokenizer.encode(fmt::format(" {}", trim(options_.prompt)));
    if (tokens.size() > prompt_.most_tokens()) {
      warn(fmt::format("The prompt has {} tokens; only the last {} are used.", tokens.size(), prompt_.most_tokens()));
    }
    prompt_.append(tokens);
  }

  bool is_reading() const { return pending_read_.valid() || (!reader_.ended() && !read_failure_); }

  bool wants_audio() const {
    if (!is_reading() || entries_.empty() || pending_read_.valid()) return is_reading();
    if (reader_.borders() == Borders::at_timestamps) return false;
    // One stretch more than the batch holds; and a window that takes long lets only so many overtake it.
    const std::ptrdiff_t ahead = std::ptrdiff_t{model_.info.batch_windows + 1} * options_.stretch_windows;
    const auto unfinished = [](const Entry& entry) { return !entry.passage.finished(); };
    return std::count_if(entries_.begin(), entries_.end(), unfinished) < ahead && std::ssize(entries_) < 4 * ahead;
  }

  // A pipe that stalls must not hold back the text of earlier windows, so reading ahead takes a thread.
  std::optional<Excerpt> poll_reader() {
    if (!pending_read_.valid()) {
      if (entries_.empty()) return reader_.poll();
      try {
        pending_read_ = std::async(std::launch::async, [this] { return reader_.poll(); });
      } catch (const std::system_error& error) {
        fail(ErrorKind::device, "Cannot start a thread: {}. Ask for fewer.", error.what());
      }
    }
    if (pending_read_.wait_for(kTimeBetweenCancellationChecks) != std::future_status::ready) return std::nullopt;
    return pending_read_.get();
  }

  void read() {
    std::optional<Excerpt> excerpt;
    try {
      excerpt = poll_reader();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      read_failure_ = std::current_exception();  // What was read before it is transcribed first.
    }
    if (!excerpt) return;
    const bool new_stretch = reader_.borders() == Borders::at_pauses && passages_ % options_.stretch_windows == 0;
    if (new_stretch || !stretch_) stretch_ = std::make_shared<PreviousText>(prompt_);
    entries_.push_back({Passage(model_, options_, reader_.borders(), *std::move(excerpt), stretch_)});
    ++passages_;
  }

  void collect() {
    for (auto& [passage, ticket] : entries_) {
      if (!ticket || !ticket->finished) continue;
      if (ticket->failure) std::rethrow_exception(ticket->failure);
      const WindowResult& result = ticket->task.result();
      if (!language_) {
        set_language(result.language);
        if (options_.on_language) options_.on_language(transcript_.language, result.language_probability);
      }
      model_.timings.count(&Timings::padding_retries, result.redone_in_full ? 1 : 0);
      model_.timings.count(&Timings::temperature_retries, result.temperature_retries);
      add_name(transcript_.placement.encode, ticket->placement.encode);
      add_name(transcript_.placement.decode, ticket->placement.decode);
      passage.accept(result.attempt);
      if (reader_.borders() == Borders::at_timestamps) reader_.resume_at(passage.position());
      ticket.reset();
      has_result_ = true;
    }
  }

  void submit() {
    const PreviousText* busy_stretch = nullptr;
    for (auto& [passage, ticket] : entries_) {
      if (passage.finished() || std::exchange(busy_stretch, passage.stretch()) == passage.stretch()) continue;
      if (!ticket) {
        WindowOrder order = passage.next_window();
        order.language = language_;
        ticket = std::make_shared<Ticket>(model_, std::move(order), client_);
        model_.scheduler->submit(ticket);
      }
      // The first window goes alone: its text should come soon, and it may have to tell the language.
      if (!has_result_) return;
    }
  }

  void publish() {
    for (; !entries_.empty(); entries_.pop_front()) {
      Passage& passage = entries_.front().passage;
      for (Segment& segment : passage.take_segments()) {
        segment.id = static_cast<int>(transcript_.segments.size());
        if (options_.on_segment) options_.on_segment(segment);
        transcript_.segments.push_back(std::move(segment));
      }
      report_progress(passage.position());
      if (!passage.finished()) return;
      left_out_ += passage.left_out();
    }
    if (!pending_read_.valid()) report_progress(reader_.position());
  }

  void report_progress(std::int64_t frame) {
    if (frame <= reported_frame_) return;
    reported_frame_ = frame;
    if (options_.on_progress) options_.on_progress(seconds_of_frames(frame));
  }

  Transcript finish() {
    if (!left_out_.empty()) {
      warn(fmt::format("Text that the model placed after the end of the audio is left out: {}", trim(left_out_)));
    }
    if (!has_result_) {
      const Dispatcher::Status status = model_.dispatcher->status();
      transcript_.placement = {status.encoder.name, status.decoder.name};
    }
    transcript_.duration = static_cast<double>(reader_.samples_read()) / kSampleRate;
    transcript_.skipped =
        passages_ == 0 && options_.voice_detection ? transcript_.duration : seconds_of_frames(reader_.skipped_frames());
    std::vector<Token> tokens;
    for (const Segment& segment : transcript_.segments) {
      tokens.insert(tokens.end(), segment.tokens.begin(), segment.tokens.end());
    }
    // Decoded as one, since a character's bytes can lie in two segments.
    transcript_.text = model_.tokenizer.decode(tokens);
    return std::move(transcript_);
  }

  LoadedModel& model_;
  const TranscribeOptions& options_;
  std::shared_ptr<Client> client_ = std::make_shared<Client>();

  WindowReader reader_;
  std::future<std::optional<Excerpt>> pending_read_;  // While it is valid, another thread has the reader.
  std::exception_ptr read_failure_;

  std::optional<int> language_;
  PreviousText prompt_;
  std::shared_ptr<PreviousText> stretch_;
  std::deque<Entry> entries_;  // Read, but not yet published.
  std::int64_t passages_ = 0;
  bool has_result_ = false;

  std::int64_t reported_frame_ = 0;
  std::string left_out_;
  Transcript transcript_ = {.language = "en"};  // Audio without speech keeps this language.
};

}  // namespace

Transcript run_transcription(LoadedModel& model, AudioSource& audio, const TranscribeOptions& options) {
  return Transcription(model, audio, options).run();
}

}  // namespace fluister
