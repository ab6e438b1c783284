#include "engine/transcription.h"

#include <algorithm>
#include <deque>
#include <future>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "base/sorting.h"
#include "engine/journal.h"
#include "engine/lost_audio.h"
#include "engine/passage.h"
#include "engine/scheduler.h"
#include "engine/shortcuts.h"
#include "fluister/languages.h"
#include "text/trim.h"

namespace fluister {
namespace {

constexpr int kStretchesAside = 2;
// Each holds its features, up to 8 MB.
constexpr int kMostEncodedAhead = 8;

// After so many unsure ones, the best holds.
constexpr int kMostLanguageGuesses = 3;

// Appends `device` to names that are joined by '+', unless it is among them.
void add_name(std::string& names, const std::string& device) {
  if (('+' + names + '+').find('+' + device + '+') == std::string::npos) names += (names.empty() ? "" : "+") + device;
}

class Transcription {
 public:
  Transcription(LoadedModel& model, AudioSource& audio, const TranscribeOptions& options)
      : model_(model),
        audio_(audio),
        options_(options),
        reader_(audio, model.dimensions.mel_bins, options, model.timings),
        decoding_(std::make_shared<const Decoding>(model.tokenizer, options)),
        journal_(model, options),
        prompt_(model, options),
        prefix_(prefix_tokens(model, options)) {
    if (!options.language.empty()) {
      set_language(model.language_number(options.language));
    } else if (!model.info.multilingual) {
      set_language(find_language("en"));
    }
    const Dispatcher::Status status = model.dispatcher->status();
    if (reader_.borders() == Borders::at_timestamps && status.side &&
        status.assignment.side_share < Assignment::kShares) {
      say(options.on_note, "In this mode each window waits for the last, so {} encodes them all.", status.encoder.name);
    }
    warn_of_unmet_options(model, options);
  }
  Transcription(const Transcription&) = delete;
  Transcription& operator=(const Transcription&) = delete;
  ~Transcription() { client_->stop.request(); }

  Transcript run() {
    while (!entries_.empty() || is_reading()) {
      if (options_.on_tick) options_.on_tick();
      throw_if_cancelled(options_.cancellation);
      wants_audio() ? read() : client_->wait_for_news(kTimeBetweenCancellationChecks);
      model_.dispatcher->pass_on_notices(options_);
      collect();
      submit();
      encode_ahead();
      publish();
      // The last window needs no journal if the transcript follows at once.
      if (!entries_.empty() || is_reading() || read_failure_) journal_.flush();
    }
    model_.dispatcher->pass_on_notices(options_);
    if (read_failure_) std::rethrow_exception(read_failure_);
    return finish();
  }

 private:
  struct Entry {
    Passage passage;
    std::int64_t turn;
    std::shared_ptr<Ticket> ticket;
    std::uint64_t key = 0;  // Of its window in the journal.
    bool has_begun = false;
    std::shared_ptr<Ticket> early;  // Encodes its first window while the prompt is still unknown.
  };

  struct Guess {
    int language;
    double probability;
    std::vector<LanguageProbability> ranks;
  };

  void set_language(int language) {
    model_.start_tokens(language, options_.task);  // Refuses a task that this model cannot do.
    language_ = language;
    transcript_.language = language_code(language);
  }

  // Music or noise that got no words says nothing about the language.
  void consider_language(const WindowResult& result, bool has_words) {
    if (language_ || (!has_words && !result.wants_halves && !options_.sequential)) return;
    if (!best_guess_ || result.language_probability > best_guess_->probability)
      best_guess_ = {result.language, result.language_probability, result.language_ranks};
    if (options_.sequential || best_guess_->probability >= kSureLanguage || ++guesses_ == kMostLanguageGuesses)
      settle_language();
  }

  void settle_language() {
    set_language(best_guess_->language);
    if (options_.on_language_ranks && !best_guess_->ranks.empty()) options_.on_language_ranks(best_guess_->ranks);
    if (options_.on_language) options_.on_language(transcript_.language, best_guess_->probability);
  }

  // Windows that pass on no text need not wait for each other, and each gets the prompt.
  int stretch_windows() const {
    return options_.condition_on_previous_text && !options_.language_per_window ? options_.stretch_windows : 1;
  }

  bool is_reading() const { return pending_read_.valid() || (!reader_.ended() && !read_failure_); }

  bool wants_audio() const {
    if (!is_reading() || entries_.empty() || pending_read_.valid()) return is_reading();
    if (reader_.borders() == Borders::at_timestamps) return false;
    // One stretch more than the batch holds, and some to keep a side device busy. A window that takes long lets only
    // so many overtake it.
    const int stretches = model_.info.batch_windows + 1 + (model_.dispatcher->status().overlaps ? kStretchesAside : 0);
    const std::ptrdiff_t ahead = std::ptrdiff_t{stretches} * stretch_windows();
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
        fail_to_start_thread(error);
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
    const bool new_stretch = reader_.borders() == Borders::at_pauses && passages_ % stretch_windows() == 0;
    if (new_stretch || !stretch_) stretch_ = std::make_shared<PreviousText>(prompt_);
    // Windows that wait for each other all go to the faster encoder.
    const std::int64_t turn = reader_.borders() == Borders::at_timestamps ? 0 : passages_;
    entries_.push_back({Passage(model_, decoding_, reader_.borders(), *std::move(excerpt), stretch_), turn});
    ++passages_;
  }

  void accept(Passage& passage, const Journal::Record& record) {
    const bool has_words = passage.accept(record.result);
    consider_language(record.result, has_words);
    if (has_words) prefix_.clear();
    if (record.result.refused_timestamps && !std::exchange(lacks_timestamps_, true)) {
      say(options_.on_note, "This model gives no timestamps, so its text is timed by alignment.");
    }
    add_name(transcript_.placement.encode, record.placement.encode);
    add_name(transcript_.placement.decode, record.placement.decode);
    if (reader_.borders() == Borders::at_timestamps) reader_.resume_at(passage.position());
    has_result_ = true;
  }

  void collect() {
    for (Entry& entry : entries_) {
      std::shared_ptr<Ticket>& ticket = entry.ticket;
      if (!ticket || !ticket->finished) continue;
      if (ticket->failure) std::rethrow_exception(ticket->failure);
      const Journal::Record record = {ticket->task.result(), ticket->placement};
      ticket.reset();
      journal_.add(entry.key, record);
      accept(entry.passage, record);
    }
  }

  void submit_next_window(Entry& entry) {
    WindowOrder order = entry.passage.next_window();
    if (!options_.language_per_window || !model_.info.multilingual) order.language = language_;
    order.rules.prefix = prefix_;
    entry.key = journal_.key_of(order);
    entry.has_begun = true;
    const std::shared_ptr<Ticket> early = std::exchange(entry.early, nullptr);
    if (const std::optional<Journal::Record> record = journal_.find(entry.key)) return accept(entry.passage, *record);
    entry.ticket = std::make_shared<Ticket>(model_, std::move(order), client_, entry.turn);
    if (early && early->task.encoder_input().rows == entry.ticket->task.encoder_input().rows)
      entry.ticket->encoding = std::move(early->encoding);
    model_.scheduler->submit(entry.ticket);
  }

  void encode_ahead() {
    int count = 0;
    for (Entry& entry : entries_) {
      if (entry.early) ++count;
      if (count >= kMostEncodedAhead) return;
      if (entry.has_begun || entry.passage.finished() || !model_.dispatcher->is_aside(entry.turn)) continue;
      entry.has_begun = true;
      entry.early = std::make_shared<Ticket>(model_, entry.passage.next_window(), client_, entry.turn);
      entry.early->only_encodes = true;
      model_.scheduler->submit(entry.early);
      ++count;
    }
  }

  void submit() {
    const PreviousText* busy_stretch = nullptr;
    for (Entry& entry : entries_) {
      const Passage& passage = entry.passage;
      const bool is_ready = passage.stretch() != busy_stretch && (!entry.early || entry.early->finished);
      while (is_ready && !passage.finished() && !entry.ticket) submit_next_window(entry);
      if (passage.finished()) continue;
      busy_stretch = passage.stretch();
      // The first window goes alone, so that its text comes soon. So do all until one has given the language and taken
      // the prefix.
      if (!has_result_ || !language_ || !prefix_.empty()) return;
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
      transcript_.doubts.insert(transcript_.doubts.end(), passage.doubts().begin(), passage.doubts().end());
    }
    if (!pending_read_.valid()) report_progress(reader_.position());
  }

  void report_progress(std::int64_t frame) {
    if (frame <= reported_frame_) return;
    reported_frame_ = frame;
    if (options_.on_progress) options_.on_progress(seconds_of_frames(frame));
  }

  void set_lengths() {
    transcript_.duration = static_cast<double>(reader_.samples_read()) / kSampleRate;
    transcript_.skipped = seconds_of_frames(reader_.skipped_frames());
    if (options_.clips.empty()) {
      if (passages_ == 0 && options_.voice_detection) transcript_.skipped = transcript_.duration;
      return;
    }
    if (const double start = options_.clips.back().start; start > 0 && start >= transcript_.duration) {
      say(options_.on_warning, "The audio ends at {:.2f} s, so there is nothing from {:g} s on.", transcript_.duration,
          start);
    }
    transcript_.duration = std::min(transcript_.duration, options_.clips.back().end);
  }

  Transcript finish() {
    if (!left_out_.empty()) {
      say(options_.on_warning, "Text that the model placed after the end of the audio is left out: {}",
          trim(left_out_));
    }
    if (!language_ && best_guess_) settle_language();
    if (!has_result_) {
      const Dispatcher::Status status = model_.dispatcher->status();
      transcript_.placement = {status.encoder.name, status.decoder.name};
    }
    set_lengths();
    report_lost_audio(audio_.lost_spans(), options_.clips, reader_.skipped_spans(), transcript_);
    sort_stably(transcript_.doubts, &Doubt::start);
    std::vector<Token> tokens;
    for (const Segment& segment : transcript_.segments) {
      tokens.insert(tokens.end(), segment.tokens.begin(), segment.tokens.end());
    }
    // Decoded as one, since a character's bytes can lie in two segments.
    transcript_.text = model_.tokenizer.decode(tokens);
    return std::move(transcript_);
  }

  LoadedModel& model_;
  const AudioSource& audio_;
  const TranscribeOptions& options_;
  std::shared_ptr<Client> client_ = std::make_shared<Client>();

  WindowReader reader_;
  std::future<std::optional<Excerpt>> pending_read_;  // While it is valid, another thread has the reader.
  std::exception_ptr read_failure_;

  std::optional<int> language_;
  std::optional<Guess> best_guess_;  // Until the language is settled.
  int guesses_ = 0;
  bool lacks_timestamps_ = false;

  std::shared_ptr<const Decoding> decoding_;
  Journal journal_;
  PreviousText prompt_;
  std::vector<Token> prefix_;  // Until a window has words.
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
