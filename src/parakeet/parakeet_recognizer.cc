#include "parakeet/parakeet_recognizer.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/checksum.h"
#include "fluister/languages.h"
#include "parakeet/fillers.h"
#include "parakeet/parakeet_graphs.h"
#include "parakeet/window_words.h"
#include "text/compression_ratio.h"

namespace fluister::parakeet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Emission, token, row, duration, probability)

namespace {

// Raise it with any change to the saved fields, or to the tokens that some audio leads to.
constexpr int kJournalVersion = 2;
// One pass is being computed while the next is read.
constexpr std::size_t kMaxWindows = std::size_t{2} * kFullWindowsPerPass + 1;
// Enough for a round of the windows that the two devices share.
constexpr std::size_t kMaxWindowsWithSideDevice = Assignment::kShares;
// Where VAD finds no speech, a less probable sentence was made up over noise. A more probable one may be sung.
constexpr double kMinProbabilityWithoutSpeech = 0.7;
constexpr double kLowProbability = 0.5;

Segment segment_of(std::span<const Word> words, bool has_word_times) {
  Segment segment = {.start = words.front().timed.start, .end = words.back().timed.end};
  for (const Word& word : words) {
    segment.text += word.timed.text;
    segment.tokens.insert(segment.tokens.end(), word.tokens.begin(), word.tokens.end());
    segment.token_details.insert(segment.token_details.end(), word.pieces.begin(), word.pieces.end());
    if (has_word_times) segment.words.push_back(word.timed);
  }
  for (TimedText& token : segment.token_details) {
    segment.average_log_probability +=
        std::log(std::max(token.probability, 1e-30)) / static_cast<double>(segment.tokens.size());
    token.start = has_word_times ? std::clamp(token.start, segment.start, segment.end) : segment.start;
    token.end = has_word_times ? std::clamp(token.end, segment.start, segment.end) : segment.end;
  }
  segment.compression_ratio = compression_ratio(segment.text);
  return segment;
}

class ParakeetRecognizer final : public Recognizer {
 public:
  ParakeetRecognizer(ParakeetModel& model, const TranscribeOptions& options, Recording& recording)
      : model_(model),
        options_(options),
        recording_(recording),
        given_(recording.language()),
        latest_(given_),
        settings_(model.make_settings(options, given_)),
        settings_hash_(checksum(fmt::format("{} {} {} {} {}", FLUISTER_VERSION, kJournalVersion,
                                            precision_name(model.dispatcher->status().decoder.precision),
                                            given_.value_or(-1), options.hotwords),
                                model.fingerprint())) {}
  ParakeetRecognizer(const ParakeetRecognizer&) = delete;
  ParakeetRecognizer& operator=(const ParakeetRecognizer&) = delete;
  ~ParakeetRecognizer() override { client_->stop.request(); }

  bool wants_window() const override {
    return windows_.size() < (model_.dispatcher->status().overlaps ? kMaxWindowsWithSideDevice : kMaxWindows);
  }
  bool holds_windows() const override { return !windows_.empty(); }
  void wait(std::chrono::milliseconds longest) override { client_->wait_for_job(longest); }

  void add_window(AudioWindow audio) override {
    const FrameRange all = {0, audio.frames()};
    windows_.push_back(
        {WindowWords(std::move(audio), std::exchange(seam_, {}), options_.voice_detection), windows_added_++});
    start(windows_.back(), all);
  }

  void advance() override {
    for (Window& window : windows_) {
      while (!window.requests.empty() && window.requests.front().job->finished) accept_next(window);
    }
    model_.dispatcher->pass_on_notices(options_);
  }

  WindowOutput take_output() override {
    const WindowWords& words = windows_.front().words;
    if (!windows_.front().requests.empty()) return {.position = words.audio().first_frame};
    WindowOutput output = {.position = words.end_frame(), .is_finished = true, .doubts = words.doubts()};
    DecodeReport report = {.placement = windows_.front().placement};
    if (const std::optional<TextLanguage> found = language_of(words.words(), latest_);
        found && !words.words().empty()) {
      latest_ = found->language;
      report.language = {found->language, found->share, {{std::string(language_code(found->language)), found->share}}};
      report.has_speech = true;
    }
    std::span rest = words.words();
    for (const std::size_t length : sentence_lengths(rest)) {
      add_sentence(rest.first(length), words, output);
      rest = rest.subspan(length);
    }
    if (words.audio().is_open_ended) {
      report.next_window = words.next_window();
      seam_ = words.seam();
    }
    recording_.report(report);
    windows_.pop_front();
    return output;
  }

  Placement placement() const override {
    const Dispatcher::Status status = model_.dispatcher->status();
    return {status.encoder.name, status.decoder.name};
  }

 private:
  struct Request {
    FrameRange frames;
    std::shared_ptr<Job> job;
    std::optional<std::uint64_t> unsaved_key;
  };
  struct Window {
    WindowWords words;
    std::int64_t index;
    std::deque<Request> requests;  // The unfinished ones. The first of all is for the whole window.
    bool has_first_result = false;
    Placement placement;
  };

  void start(Window& window, FrameRange frames) {
    SharedFeatures mel = window.words.audio().features_of(frames.begin, frames.size());
    Request& request = window.requests.emplace_back(Request{frames});
    if (!options_.journal.empty()) request.unsaved_key = checksum(std::as_bytes(mel.values()), settings_hash_);
    const std::optional<std::string> saved =
        request.unsaved_key ? recording_.find_result(*request.unsaved_key) : std::nullopt;
    if (!saved) {
      request.job = model_.scheduler().submit(std::move(mel), settings_, client_,
                                              {.window_index = window.index, .is_retry = window.has_first_result});
      return;
    }
    const auto fields = nlohmann::json::parse(*saved);
    request = {frames, std::make_shared<Job>()};
    fields.at(0).get_to(request.job->emissions);
    request.job->placement = {fields.at(1), fields.at(2)};
    request.job->finished = true;
  }

  void accept_next(Window& window) {
    const auto [frames, job, unsaved_key] = window.requests.front();
    window.requests.pop_front();
    if (job->failure) std::rethrow_exception(job->failure);
    if (unsaved_key)
      recording_.save_result(
          *unsaved_key, nlohmann::json::array({job->emissions, job->placement.encode, job->placement.decode}).dump());
    window.placement = job->placement;
    Words words = read_words(job->emissions, window.words.times_of(frames), model_.dimensions(), model_.vocabulary());
    if (std::exchange(window.has_first_result, true)) return window.words.accept_retry(frames, std::move(words));
    for (const FrameRange missed : window.words.accept_whole(std::move(words))) {
      model_.timings.count_recovery("retry-missed-speech");
      start(window, missed);
    }
  }

  // A sentence with little evidence is in the language of its window or of the sentence before it.
  std::optional<TextLanguage> language_of_next(std::span<const Word> sentence) {
    std::optional<TextLanguage> found = language_of(sentence, given_ ? given_ : latest_);
    if (of_last_sentence_ && found) {
      const std::optional<TextLanguage> continued = language_of(sentence, of_last_sentence_);
      if (continued && continued->share >= found->share) found = continued;
    }
    if (found && !given_) of_last_sentence_ = found->language;
    return found;
  }

  void add_sentence(std::span<const Word> sentence, const WindowWords& window, WindowOutput& output) {
    const std::optional<TextLanguage> spoken = language_of_next(sentence);
    Words words(sentence.begin(), sentence.end());
    if (!options_.verbatim && spoken && spoken->language == find_language("en")) remove_fillers(words);
    if (words.empty()) return;
    Segment segment = segment_of(words, options_.word_timestamps);
    segment.seek = window.audio().first_frame;
    if (spoken) segment.language = language_code(given_.value_or(spoken->language));

    const auto add_doubt = [&](Doubt::Reason reason) -> Doubt& {
      return output.doubts.emplace_back(Doubt{segment.start, segment.end, reason});
    };
    const double probability = mean_probability(words);
    if (!window.has_speech_for(sentence)) {
      Doubt& doubt = add_doubt(Doubt::Reason::no_speech);
      if (probability < kMinProbabilityWithoutSpeech) {
        doubt.left_out = segment.text;
        return;
      }
    } else if (probability < kLowProbability) {
      add_doubt(Doubt::Reason::low_probability);
    }
    if (given_ && spoken && spoken->language != given_)
      add_doubt(Doubt::Reason::other_language).language = language_code(spoken->language);
    output.segments.push_back(std::move(segment));
  }

  ParakeetModel& model_;
  const TranscribeOptions& options_;
  Recording& recording_;
  std::optional<int> given_;
  std::optional<int> latest_;  // The language of the latest window with words.
  std::optional<int> of_last_sentence_;
  std::shared_ptr<const SearchSettings> settings_;
  std::uint64_t settings_hash_;
  std::shared_ptr<Client> client_ = std::make_shared<Client>();
  std::deque<Window> windows_;
  std::int64_t windows_added_ = 0;
  Seam seam_;  // For the next window that is added.
};

}  // namespace

std::unique_ptr<Recognizer> make_parakeet_recognizer(ParakeetModel& model, const TranscribeOptions& options,
                                                     Recording& recording) {
  return std::make_unique<ParakeetRecognizer>(model, options, recording);
}

}  // namespace fluister::parakeet
