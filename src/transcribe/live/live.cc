#include "fluister/live.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <thread>

#include "audio/decoding/byte_stream.h"
#include "audio/mel_stream.h"
#include "audio/vad/vad_stream.h"
#include "base/errors.h"
#include "base/guarded.h"
#include "family/loaded_model.h"
#include "fluister/languages.h"
#include "fluister/pcm_decoder.h"
#include "fluister/stages.h"
#include "transcribe/live/live_window.h"
#include "transcribe/live/pcm_format_check.h"
#include "transcribe/live/sample_queue.h"

namespace fluister {
namespace {

constexpr double kFullBacklog = 60;
constexpr int kLateUpdatesBeforeWarning = 3;

}  // namespace

// Any thread may add audio, which only goes into `queue`. All the work is done in next(), on the thread that calls it:
// it takes the audio through VAD, asks LiveWindow whether an update is due, and waits for the model to decode it.
// Audio is never dropped. If decoding falls behind, updates just cover more of it.
struct LiveTranscriber::State {
  State(std::shared_ptr<LoadedModel> loaded, TranscribeOptions given, const LiveOptions& live)
      : owner(std::move(loaded)),
        options(std::move(given)),
        interval(live.interval),
        recognizer(owner->make_live_recognizer(options)),
        queue(live.on_audio),
        vad(queue, VadStream::Detection::speech, owner->timings),
        window(live) {}

  void stay_responsive() const {
    if (options.on_tick) options.on_tick();
    throw_if_cancelled(options.cancellation);
  }

  std::span<const float> speech() {
    samples.erase(samples.begin(), samples.begin() + (window.start() - first_frame) * kSamplesPerFrame);
    first_frame = window.start();
    undecoded_from = window.decoded_until();
    return vad.speech_from(first_frame);
  }

  // Takes in what has arrived, as far as the window has room. Returns whether there was any.
  bool take_audio(std::chrono::milliseconds longest_wait) {
    constexpr std::size_t kRoom = std::size_t{2} * kWindowFrames * kSamplesPerFrame;
    if (vad.ended()) return false;
    const auto [count, is_all] = queue.wait(longest_wait);
    const std::size_t size = samples.size();
    // A read that falls short tells the vad of the end.
    samples.resize(std::min(size + count + (is_all ? 1 : 0), kRoom));
    if (samples.size() == size) return false;
    samples.resize(size + vad.read(std::span(samples).subspan(size)));
    return true;
  }

  std::vector<LiveWord> find_words(const UpdatePlan& plan, std::span<const float> window_speech) {
    if (trim_to_speech(window_speech, {0, static_cast<int>(window_speech.size())}).size() == 0) return {};
    return recognizer->find_words(
        {.first_frame = first_frame,
         .samples = std::span(samples).first((plan.edge - first_frame) * kSamplesPerFrame),
         .speech = window_speech,
         .settled = window.settled(),
         .committed = window.committed_tokens(),
         .last_committed = window.committed().empty() ? nullptr : &window.committed().back().timed,
         .expired = window.take_expired(),
         .is_draft = plan.kind == UpdatePlan::Kind::draft,
         .stay_responsive = [this] { stay_responsive(); }});
  }

  void warn_of_delay(double seconds) {
    late_updates = seconds > std::max(2 * interval, 1.0) ? late_updates + 1 : 0;
    if (late_updates != kLateUpdatesBeforeWarning || std::exchange(has_warned_of_delay, true)) return;
    say(options.on_warning,
        "The text is {:.1f} s behind the audio, so it is updated less often. No audio is dropped. "
        "A smaller model would keep up better.",
        seconds);
  }

  void warn_of_input() {
    std::unique_lock lock(input_warning_mutex);
    const std::string warning = std::exchange(input_warning, {});
    lock.unlock();
    if (!warning.empty()) say(options.on_warning, "{}", warning);
  }

  LiveUpdate run_update(const UpdatePlan& update_plan) {
    const std::span window_speech = speech().first(update_plan.edge - first_frame);
    auto [update, without_words] = window.accept(update_plan, find_words(update_plan, window_speech), window_speech);
    for (const auto& [start, end] : without_words)
      say(options.on_warning, "The speech from {:.1f} to {:.1f} s gave no words.", start, end);
    undecoded_from = window.decoded_until();
    const std::optional<int> language = recognizer->language();
    update.language = language ? language_code(*language) : kUnknownLanguage;
    update.behind = backlog();
    warn_of_delay(update.behind);
    return update;
  }

  std::optional<LiveUpdate> next(std::chrono::milliseconds longest_wait) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    for (std::chrono::milliseconds wait{0}; !ended;) {
      stay_responsive();
      const bool took_audio = take_audio(wait);
      warn_of_input();
      window.skip_silence(speech());
      if (const std::optional<UpdatePlan> update_plan = window.plan(speech(), vad.ended()))
        return run_update(*update_plan);
      ended = vad.ended();
      const auto left = longest_wait - std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start);
      if (left.count() <= 0 && !took_audio) break;
      wait = std::clamp(left, {}, kTimeBetweenCancellationChecks);
    }
    return std::nullopt;
  }

  double backlog() const {
    return static_cast<double>(queue.samples_added() - undecoded_from * kSamplesPerFrame) / kSampleRate;
  }

  std::shared_ptr<LoadedModel> owner;
  TranscribeOptions options;
  double interval;
  std::unique_ptr<LiveRecognizer> recognizer;

  SampleQueue queue;
  VadStream vad;
  LiveWindow window;
  std::int64_t first_frame = 0;  // Of `samples`.
  std::vector<float> samples;
  std::atomic<std::int64_t> undecoded_from = 0;
  std::atomic<bool> ended = false;
  int late_updates = 0;
  bool has_warned_of_delay = false;
  std::mutex input_warning_mutex;
  std::string input_warning;  // From the thread that reads standard input, for next() to pass on.
};

LiveTranscriber::LiveTranscriber(const Model& model, const TranscribeOptions& options, const LiveOptions& live) {
  validate(options, live);
  state_ = guarded([&] { return std::make_unique<State>(model.loaded_, options, live); });
}

LiveTranscriber::~LiveTranscriber() = default;

void LiveTranscriber::add_samples(std::span<const float> samples) { state_->queue.add_samples(samples); }

void LiveTranscriber::add_bytes(std::span<const std::byte> bytes) { state_->queue.add_bytes(bytes); }

void LiveTranscriber::finish() { state_->queue.finish(); }

void LiveTranscriber::add_standard_input(const Cancellation* cancellation) {
  ByteStream input({}, cancellation);
  std::array<std::uint8_t, 1 << 14> bytes{};
  PcmFormatCheck check;
  while (const std::size_t count = input.read(bytes)) {
    if (starts_as_audio_file(input.beginning())) {
      fail(ErrorKind::bad_audio,
           "Standard input has a header, but must be raw samples. Pipe it through: ffmpeg -i - -f s16le -ar 16000 -ac "
           "1 -");
    }
    const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
    if (const auto warning = check.add(std::span(bytes).first(count), now.count())) {
      const std::lock_guard lock(state_->input_warning_mutex);
      state_->input_warning = *warning;
    }
    add_bytes(std::as_bytes(std::span(bytes).first(count)));
    if (state_->backlog() >= kFullBacklog) check.ignore_pace();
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
