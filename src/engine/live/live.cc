#include "fluister/live.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "audio/byte_stream.h"
#include "audio/mel_stream.h"
#include "base/errors.h"
#include "base/guarded.h"
#include "engine/live/inbox.h"
#include "engine/live/live_words.h"
#include "engine/loaded_model.h"
#include "engine/prompting.h"
#include "engine/scheduler.h"
#include "engine/shortcuts.h"
#include "engine/speech_tap.h"
#include "fluister/languages.h"
#include "fluister/stages.h"

namespace fluister {
namespace {

// Each update reads the previous text anew.
constexpr int kLiveContextTokens = 64;
constexpr int kLeastSpeechForLanguage = 300;  // Frames.
constexpr double kFullBacklog = 60;
constexpr int kLateUpdatesToTell = 3;

TranscribeOptions adapted(TranscribeOptions options) {
  options.timestamps = false;
  options.word_timestamps = true;
  // An update adds few tokens, and by their mean it could never add none.
  if (!options.length_penalty) options.length_penalty = 1;
  return options;
}

}  // namespace

struct LiveTranscriber::State {
  State(std::shared_ptr<LoadedModel> loaded, const TranscribeOptions& given, const LiveOptions& live)
      : model(std::move(loaded)),
        options(adapted(given)),
        interval(live.interval),
        decoding(std::make_shared<const Decoding>(model->tokenizer, options)),
        previous(*model, options),
        tap(inbox, SpeechTap::Detection::on, model->timings),
        window(live) {
    if (!options.language.empty()) language = model->language_number(options.language);
    if (!model->info.multilingual) language = find_language("en");
    model->start_tokens(language.value_or(0), options.task);  // Refuses a task that this model cannot do.
    warn_of_unmet_options(*model, options);
  }

  void stay_responsive() const {
    if (options.on_tick) options.on_tick();
    throw_if_cancelled(options.cancellation);
  }

  std::span<const float> speech() {
    samples.erase(samples.begin(), samples.begin() + (window.start() - first_frame) * kSamplesPerFrame);
    first_frame = window.start();
    unheard_from = window.heard();
    return tap.speech_from(first_frame);
  }

  // Takes in what has arrived, as far as the window has room. Returns whether there was any.
  bool take_audio(std::chrono::milliseconds longest_wait) {
    constexpr std::size_t kRoom = std::size_t{2} * kWindowFrames * kSamplesPerFrame;
    if (tap.ended()) return false;
    const auto [count, is_all] = inbox.wait(longest_wait);
    const std::size_t size = samples.size();
    // A read that falls short tells the tap of the end.
    samples.resize(std::min(size + count + (is_all ? 1 : 0), kRoom));
    if (samples.size() == size) return false;
    samples.resize(size + tap.read(std::span(samples).subspan(size)));
    return true;
  }

  WindowOrder order_for(const Listening& listening) {
    const std::vector<Token> passed = window.take_passed();
    if (options.condition_on_previous_text && !options.language_per_window && !passed.empty()) {
      previous.append(passed);
      previous.keep_last(kLiveContextTokens);
    }
    const auto end = samples.begin() + (listening.edge - first_frame) * kSamplesPerFrame;
    const bool is_draft = listening.kind == Listening::Kind::draft;
    std::vector<Token> said = window.said();
    if (options.language_per_window && model->info.multilingual && said.empty()) language.reset();
    return {.decoding = decoding,
            .mel = SharedMel(mel_of({samples.begin(), end}, model->dimensions.mel_bins)),
            .previous = previous.tokens(),
            .said = said,
            .language = language,
            .rules = {.timestamps = false, .goes_on = !said.empty(), .stops_at_loop = true},
            .is_draft = is_draft,
            .frozen_padding = uses_frozen_padding(*model, options),
            // Only if asked: it cost accuracy on overlapping speech, where a wrong word is soon committed.
            .merges_frames = options.merging == Merging::on && uses_merging(*model, options),
            .prunes_beams = uses_beam_pruning(*model, options),
            .seed = static_cast<std::uint64_t>(listening.edge) << 16};
  }

  WindowResult compute(WindowOrder order) const {
    const auto client = std::make_shared<Client>();
    const auto ticket = std::make_shared<Ticket>(*model, std::move(order), client, 0);
    model->scheduler->submit(ticket);
    try {
      for (; !ticket->finished; client->wait_for_news(kTimeBetweenCancellationChecks)) stay_responsive();
    } catch (...) {
      client->stop.request();
      throw;
    }
    model->dispatcher->pass_on_notices(options);
    if (ticket->failure) std::rethrow_exception(ticket->failure);
    return ticket->task.result();
  }

  std::vector<LiveWord> find_words(const Listening& listening, std::span<const float> heard) {
    if (trim_to_speech(heard, {0, static_cast<int>(heard.size())}).size() == 0) return {};
    const WindowResult result = compute(order_for(listening));
    last_language = result.language;
    if (repeats_itself(result.attempt, options) && listening.kind == Listening::Kind::draft) return {};
    const HeardFrames open = {window.settled(), heard.subspan(window.settled() - first_frame)};
    std::vector<LiveWord> words = read_live_words(model->tokenizer, result, first_frame, open, options);
    if (!words.empty() && result.language_probability >= kSureLanguage &&
        count_sure_speech(heard) >= kLeastSpeechForLanguage)
      language = result.language;
    return words;
  }

  void tell_of_delay(double seconds) {
    late_updates = seconds > std::max(2 * interval, 1.0) ? late_updates + 1 : 0;
    if (late_updates != kLateUpdatesToTell || std::exchange(has_told_of_delay, true)) return;
    say(options.on_warning,
        "The text is {:.1f} s behind the audio, so it is updated less often. No audio is dropped. "
        "A smaller model would keep up better.",
        seconds);
  }

  LiveUpdate listen(const Listening& listening) {
    const std::span heard = speech().first(listening.edge - first_frame);
    auto [update, wordless] = window.accept(listening, find_words(listening, heard), heard);
    for (const auto& [start, end] : wordless)
      say(options.on_warning, "The speech from {:.1f} to {:.1f} s gave no words.", start, end);
    unheard_from = window.heard();
    update.language = language_code(last_language);
    update.behind = backlog();
    tell_of_delay(update.behind);
    return update;
  }

  std::optional<LiveUpdate> next(std::chrono::milliseconds longest_wait) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    for (std::chrono::milliseconds wait{0}; !ended;) {
      stay_responsive();
      const bool took_audio = take_audio(wait);
      window.skip_silence(speech());
      if (const std::optional<Listening> listening = window.plan(speech(), tap.ended())) return listen(*listening);
      ended = tap.ended();
      const auto left = longest_wait - std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start);
      if (left.count() <= 0 && !took_audio) break;
      wait = std::clamp(left, {}, kTimeBetweenCancellationChecks);
    }
    return std::nullopt;
  }

  double backlog() const {
    return static_cast<double>(inbox.samples_added() - unheard_from * kSamplesPerFrame) / kSampleRate;
  }

  std::shared_ptr<LoadedModel> model;
  TranscribeOptions options;
  double interval;
  std::shared_ptr<const Decoding> decoding;
  PreviousText previous;
  std::optional<int> language;  // Once it is sure.
  int last_language = 0;

  Inbox inbox;
  SpeechTap tap;
  LiveWindow window;
  std::int64_t first_frame = 0;  // Of `samples`.
  std::vector<float> samples;
  std::atomic<std::int64_t> unheard_from = 0;
  std::atomic<bool> ended = false;
  int late_updates = 0;
  bool has_told_of_delay = false;
};

LiveTranscriber::LiveTranscriber(const Model& model, const TranscribeOptions& options, const LiveOptions& live) {
  validate(options, live);
  state_ = guarded([&] { return std::make_unique<State>(model.loaded_, options, live); });
}

LiveTranscriber::~LiveTranscriber() = default;

void LiveTranscriber::add_samples(std::span<const float> samples) { state_->inbox.add_samples(samples); }

void LiveTranscriber::add_bytes(std::span<const std::byte> bytes) { state_->inbox.add_bytes(bytes); }

void LiveTranscriber::finish() { state_->inbox.finish(); }

void LiveTranscriber::add_standard_input(const Cancellation* cancellation) {
  ByteStream input({}, cancellation);
  std::array<std::uint8_t, 1 << 14> bytes{};
  while (const std::size_t count = input.read(bytes)) {
    for (const std::string_view mark : {"RIFF", "RF64", "FORM", "OggS", "fLaC", "ID3\3", "ID3\4", "\x1a\x45\xdf\xa3"}) {
      if (!input.beginning().starts_with(mark)) continue;
      fail(ErrorKind::bad_audio,
           "Standard input has a header, but must be raw samples. Pipe it through: ffmpeg -i - -f s16le -ar 16000 -ac "
           "1 -");
    }
    add_bytes(std::as_bytes(std::span(bytes).first(count)));
    wait_for_room(cancellation);
  }
}

void LiveTranscriber::wait_for_room(const Cancellation* cancellation) const {
  for (; state_->backlog() >= kFullBacklog; std::this_thread::sleep_for(kTimeBetweenCancellationChecks))
    throw_if_cancelled(cancellation);
}

std::optional<LiveUpdate> LiveTranscriber::next(std::chrono::milliseconds longest_wait) {
  return guarded([&] { return state_->next(longest_wait); });
}

bool LiveTranscriber::ended() const { return state_->ended; }

std::string join_words(std::span<const TimedText> words) {
  std::string text;
  for (const TimedText& word : words) text += word.text;
  return text;
}

}  // namespace fluister
