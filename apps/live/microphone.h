#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fluister/live.h"

namespace fluister::live {

// The index of a name is the microphone's number.
std::vector<std::string> microphone_names();

// Captures audio with miniaudio, as 16-bit mono samples at kSampleRate.
//
// After start(), miniaudio's audio thread delivers samples every 50 ms. That thread writes them to the recording and
// adds them to the transcriber, which never waits for the model. The audio thread cannot throw, so it stores a failure
// in an atomic. The owner's thread polls check() to learn of it.
class Microphone {
 public:
  // Opens the microphone with that number, or else the system's default. Unless `recording` is empty, the audio is also
  // written to that WAV file.
  Microphone(std::optional<int> number, const std::filesystem::path& recording);
  ~Microphone();

  std::string name() const;

  // Adds all captured audio to `transcriber`, until stop() is called.
  void start(LiveTranscriber& transcriber);
  void stop();
  // Throws if the microphone was unplugged or samples were lost. A stalled device is detected by counting calls between
  // which no samples arrived, so leave at least 50 ms between calls while none arrive.
  void check();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fluister::live
