#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fluister/live.h"

namespace fluister::live {

// In the order of their numbers.
std::vector<std::string> microphone_names();

class Microphone {
 public:
  // Opens the one with that number, or else the system's choice. What it hears is also written to a WAV file, unless
  // `recording` is empty.
  Microphone(std::optional<int> number, const std::filesystem::path& recording);
  ~Microphone();

  std::string name() const;

  // Gives `transcriber` all that it hears, until stop().
  void start(LiveTranscriber& transcriber);
  void stop();
  // Throws if it was unplugged, or samples were lost. Call it at most every 50 ms while it is silent.
  void check();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fluister::live
