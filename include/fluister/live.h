#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fluister/export.h"
#include "fluister/model.h"

namespace fluister {

struct LiveOptions {
  // These two are in seconds.
  double interval = 0.5;  // The minimum amount of new audio between two updates. From 0.1 to 10.
  double pause = 0.7;     // A silence this long ends an utterance, and commits all of its words. From 0.2 to 10.
  std::function<void(std::span<const float>)> on_audio;  // next() passes it all samples that were added, in order.
};

// Times are seconds since the first sample. The transcript is the concatenation of the texts of all committed words.
struct LiveUpdate {
  std::vector<TimedText> committed;  // Words that follow those of earlier updates. They never change.
  // Words after the committed ones. They replace the last update's provisional words.
  std::vector<TimedText> provisional;
  bool ends_utterance = false;
  std::string language;  // A language code, or kUnknownLanguage.
  double heard = 0;      // Seconds of audio that have been decoded.
  double behind = 0;     // Seconds of audio that have arrived but are not decoded yet.
};

// Transcribes audio as it arrives.
//
// Any thread may add audio, which is buffered. The model runs inside next(), which only one thread at a time may call.
// No audio is ever dropped: on a slow machine, each update covers more audio.
class FLUISTER_API LiveTranscriber {
 public:
  // Throws if `options` has clips, a prefix, a grammar, a journal, speaker turns or the sequential mode, or turns off
  // voice_detection. The constructor may call on_warning. next() calls on_warning, on_tick and on_note, and no other
  // callback.
  explicit LiveTranscriber(const Model& model, const TranscribeOptions& options = {}, const LiveOptions& live = {});
  ~LiveTranscriber();

  // Adds mono samples at kSampleRate. This function, add_bytes() and finish() never wait for the model.
  void add_samples(std::span<const float> samples);
  // Adds samples as 16-bit little-endian integers. A sample may be split across two calls.
  void add_bytes(std::span<const std::byte> bytes);
  // Declares that no more audio will be added.
  void finish();

  // Adds raw samples from standard input until it ends, waiting whenever the buffer is full. Throws if the input starts
  // with a file header.
  void add_standard_input(const Cancellation* cancellation = nullptr);
  // Back pressure for a source that can wait: returns once less than a minute of audio is waiting to be decoded. A
  // second of buffered audio takes 64 kB.
  void wait_for_room(const Cancellation* cancellation = nullptr) const;

  // Waits up to `longest_wait` for enough new speech, and then computes an update. Returns none if too little speech
  // arrived.
  std::optional<LiveUpdate> next(std::chrono::milliseconds longest_wait = {});
  // True once finish() has been called and next() has returned every update.
  bool ended() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Throws for options that no model could accept, so that a caller can fail before it loads a model.
FLUISTER_API void validate(const TranscribeOptions& options, const LiveOptions& live);

// Returns one line of JSON, without a newline.
FLUISTER_API std::string format_live_update(const LiveUpdate& update);

// Concatenates the texts of `words`.
FLUISTER_API std::string join_words(std::span<const TimedText> words);

}  // namespace fluister
