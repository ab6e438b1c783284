#include "live/session.h"

#include <fmt/core.h>

#include <future>
#include <utility>

#include "fluister/error.h"
#include "fluister/output.h"
#include "this_process.h"

namespace fluister::live {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenChecks{50};
constexpr double kMinBacklogSecondsForNote = 2;
constexpr std::size_t kFullLineBytes = 44;

// Adds audio to a transcriber from another thread, until it is destroyed.
class Feed {
 public:
  Feed(LiveTranscriber& transcriber, Microphone* microphone) : microphone_(microphone) {
    if (microphone != nullptr) {
      microphone->start(transcriber);
    } else {
      reading_ = std::async(std::launch::async, [this, &transcriber] { transcriber.add_standard_input(&stop_); });
    }
  }
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() {
    stop_.request();
    if (microphone_ != nullptr) microphone_->stop();
  }

  // Whether the input has ended. Throws if the input has failed.
  bool has_ended() {
    if (microphone_ != nullptr) microphone_->check();
    if (microphone_ != nullptr || reading_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    reading_.get();
    return true;
  }

 private:
  Microphone* microphone_;
  Cancellation stop_;
  std::future<void> reading_;
};

}  // namespace

Session::Session(const Input& input) {
  if (!input.is_piped) microphone_.emplace(input.microphone, input.recording);
}

std::string Session::input_name() const { return microphone_ ? microphone_->name() : "standard input"; }

void Session::run(LiveTranscriber& transcriber, const Listeners& listeners) {
  std::optional<Feed> feed(std::in_place, transcriber, microphone_ ? &*microphone_ : nullptr);
  cli::expect_interruption();
  listeners.on_start();
  std::exception_ptr failure;
  const auto end_in_failure = [&] {
    if (!failure) failure = std::current_exception();
    feed.reset();
  };
  double behind = 0;
  while (!transcriber.ended()) {
    if (feed && cli::interruption().requested() && behind > kMinBacklogSecondsForNote) {
      listeners.on_note(fmt::format("Finishing the last {:.0f} s. Ctrl-C again drops them.", behind));
    }
    try {
      if (feed && (cli::interruption().requested() || feed->has_ended())) feed.reset();
    } catch (const Error&) {
      end_in_failure();
    }
    if (!feed) transcriber.finish();
    const std::optional<LiveUpdate> update = transcriber.next(kTimeBetweenChecks);
    if (!update) continue;
    behind = update->behind;
    try {
      listeners.on_update(*update);
    } catch (...) {
      // Microphone audio cannot be read again, so finish transcribing it. An output file may still accept the text.
      if (!microphone_) throw;
      end_in_failure();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

std::vector<std::string> OpenLine::accept(const LiveUpdate& update) {
  std::vector<std::string> lines;
  const auto end_line = [&] {
    if (std::string line = plain_line(std::exchange(committed_, {})); !line.empty()) lines.push_back(std::move(line));
  };
  for (const TimedText& word : update.committed) {
    if (committed_.size() >= kFullLineBytes) end_line();
    committed_ += word.text;
  }
  if (update.ends_utterance) end_line();
  return lines;
}

}  // namespace fluister::live
