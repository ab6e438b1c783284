#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fluister/export.h"
#include "fluister/model.h"

namespace fluister {

// In seconds.
struct LiveOptions {
  double interval = 0.5;  // The least new audio between two updates. From 0.1 to 10.
  double pause = 0.7;     // A silence this long ends an utterance, and commits all of its words. From 0.2 to 10.
};

// Times are seconds since the first sample. The texts of all committed words, joined as they are, are the transcript.
struct LiveUpdate {
  std::vector<TimedText> committed;    // They follow those of earlier updates, and never change.
  std::vector<TimedText> provisional;  // They follow those, in place of the last update's.
  bool ends_utterance = false;
  std::string language;  // A code.
  double heard = 0;      // How far the model has listened.
  double behind = 0;     // The audio that has arrived beyond that.
};

// Transcribes audio while it arrives. Any thread may give it audio, while one at a time asks for updates.
// It drops no audio: on a slow machine each update takes more of it.
class FLUISTER_API LiveTranscriber {
 public:
  // Refuses clips, a prefix, a grammar, a journal, speaker turns, the sequential mode, and doing without voice
  // detection. It may call on_warning. Of the callbacks, next() calls that, on_tick and on_note.
  explicit LiveTranscriber(const Model& model, const TranscribeOptions& options = {}, const LiveOptions& live = {});
  ~LiveTranscriber();

  // Mono, at kSampleRate. These never wait for the model.
  void add_samples(std::span<const float> samples);
  // As 16-bit little-endian integers. A sample may be divided over two calls.
  void add_bytes(std::span<const std::byte> bytes);
  // No more will come.
  void finish();

  // Gives it the bytes of standard input, as they come and as it has room, until they end. Refuses a file with a
  // header.
  void add_standard_input(const Cancellation* cancellation = nullptr);
  // For a source that can wait: returns once the model has less than a minute left to hear. A second takes 64 kB.
  void wait_for_room(const Cancellation* cancellation = nullptr) const;

  // Waits at most so long for enough new speech, and then computes an update. None if there was too little.
  std::optional<LiveUpdate> next(std::chrono::milliseconds longest_wait = {});
  // After finish(): whether next() has given everything.
  bool ended() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Throws for what no model could accept, so that a caller can fail before it loads one.
FLUISTER_API void validate(const TranscribeOptions& options, const LiveOptions& live);

// One line of JSON, without its end.
FLUISTER_API std::string format_live_update(const LiveUpdate& update);

// Their texts, one after the other.
FLUISTER_API std::string join_words(std::span<const TimedText> words);

}  // namespace fluister
