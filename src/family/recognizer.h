#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "audio/audio_window.h"
#include "fluister/transcript.h"

// The interface between a recording and a model family: windows of audio go in, and timed segments come out.
//
// src/transcribe reads the audio, cuts it into windows, settles the language, keeps the journal, and gives segments and
// progress to the caller in order. A family decides everything else: how windows are batched, prompted and retried.
// Every function here is called on the thread that called Model::transcribe().
namespace fluister {

inline constexpr std::chrono::milliseconds kTimeBetweenCancellationChecks{20};

struct LanguageGuess {
  int language = 0;
  double probability = 1;
  std::vector<LanguageProbability> ranks;  // The most probable first. May be empty.
};

// A guess of this probability needs no support from other windows.
inline constexpr double kClearLanguageProbability = 0.9;

// What a recognizer reports each time that it has decoded a window or a part of one.
struct DecodeReport {
  std::optional<LanguageGuess> language;
  bool has_speech = false;  // Music or noise says nothing about the language.
  Placement placement;
  // Set when an open-ended window is finished: the frame at which the next one starts. No audio is read until then.
  std::optional<std::int64_t> next_window;
};

// The recording, as its recognizer sees it.
class Recording {
 public:
  virtual ~Recording() = default;

  // The language that was given, or that the recording starts in. None until it is settled.
  virtual std::optional<int> language() const = 0;
  // Settles the language from the reports so far, unless none of them had speech.
  virtual void settle_language() = 0;
  virtual bool has_more_audio() const = 0;
  virtual void report(const DecodeReport& report) = 0;

  // The journal, with which an interrupted run is resumed. A key must be a hash of all that the result depends on.
  // A result is one line of text that starts with '['.
  virtual std::optional<std::string> find_result(std::uint64_t key) const = 0;
  virtual void save_result(std::uint64_t key, const std::string& result) = 0;
};

// What is new of the oldest window.
struct WindowOutput {
  std::vector<Segment> segments;  // Final, but without their ids.
  // The first frame of the recording that is not transcribed yet.
  std::int64_t position = 0;
  bool is_finished = false;
  // These two are given once it is finished.
  std::vector<Doubt> doubts;
  std::string text_after_end;  // Words that the model placed after the end of the audio.
};

// Transcribes the windows of one recording. It may work on several at once, and on other threads. Destroying it
// abandons those that are unfinished.
class Recognizer {
 public:
  virtual ~Recognizer() = default;

  // Whether another window would keep the devices busier. If it holds none, it is given one without being asked.
  virtual bool wants_window() const = 0;
  // Windows come in the order of the recording.
  virtual void add_window(AudioWindow window) = 0;
  virtual bool holds_windows() const = 0;

  // Returns when advance() has something to do, or after `longest`.
  virtual void wait(std::chrono::milliseconds longest) = 0;
  // Takes in finished work and starts more, without waiting. Throws if a window has failed.
  virtual void advance() = 0;

  // It must hold a window. A window that is finished is no longer held afterwards.
  virtual WindowOutput take_output() = 0;

  // The devices that would do a first window now.
  virtual Placement placement() const = 0;
};

}  // namespace fluister
