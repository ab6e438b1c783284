#pragma once

#include <future>

#include "fluister/voice.h"
#include "server/job.h"

namespace fluister::server {

// Transcribes a voice command so that its text is ready when its audio ends, and is as accurate as that of a file.
//
// At each pause, all audio so far is transcribed on another thread. That is a draft. An assistant ends a command only
// after a longer silence, so the last draft is usually finished by then, and is the result. If speech has followed it,
// the whole audio is transcribed again. Live transcription would be sooner with the first words, but it commits words
// before it has heard the rest, and makes more errors.
//
// Long audio is settled in pieces that end at pauses, which bounds the memory and the work that is repeated.
class Utterance {
 public:
  Utterance(Service& service, SharedModel model, TranscribeOptions options, const Cancellation& departure);

  void add(std::span<const float> samples);
  // Call it whenever no more audio is waiting. Returns the text so far if that has changed.
  std::optional<std::string> work_ahead();
  // Returns the whole text.
  std::string finish();
  // Empty if it is unknown.
  const std::string& language() const { return language_; }

 private:
  // Its destructor cancels the work, and waits for it.
  struct Draft {
    ~Draft() { cancellation.request(); }

    Cancellation cancellation;
    std::shared_future<Transcript> result;
    bool is_current = true;  // Whether only silence has followed its audio.
  };

  bool is_in_pause() const;
  std::unique_ptr<Draft> start_draft(std::size_t sample_count);
  void settle(std::size_t chunks);

  Service& service_;
  SharedModel model_;
  TranscribeOptions options_;
  const Cancellation& departure_;
  StreamSlot slot_;
  VoiceDetector detector_;
  std::vector<float> samples_;  // Those that are not settled.
  std::vector<float> speech_;   // The probability of speech in each whole chunk of them.
  double seconds_ = 0;
  std::string settled_text_;
  std::string shown_text_;
  std::string language_;
  std::unique_ptr<Draft> draft_;
};

}  // namespace fluister::server
