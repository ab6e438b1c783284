#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "program.h"

namespace fluister::whisper_cpp {

// whisper.cpp's way with arguments, which CLI11 does not have: short names of several letters, never grouped, and
// always a word of its own for a value.
class Flags {
 public:
  using Reader = std::function<void(const std::string&)>;

  // `names` is such as "-t --threads". The help shows the value that a target has now.
  void add(const char* names, const char* help, bool& target);
  void add(const char* names, const char* help, int& target);
  void add(const char* names, const char* help, double& target);
  void add(const char* names, const char* help, std::string& target);
  void add(const char* names, const char* help, Words& target);
  // For one that has no meaning here. `value` names its value, if it takes one. Giving it warns of `reason`.
  void add_unused(const char* names, const char* value, const std::string& reason);

  // Adds the words that are no flags to `operands`, or refuses them if that is null.
  void parse(std::span<const std::string> arguments, Words* operands) const;
  std::string help() const;
  // With a heading, for a `program` that was started by the words of `call`.
  std::string usage(std::string_view program, std::string_view call) const;

 private:
  struct Flag {
    std::string names;
    std::string value;  // Empty for a switch.
    std::string help;
    Reader read;
  };
  std::vector<Flag> flags_;
};

// The flags for the model and its device.
struct EngineSettings {
  EngineSettings();
  void add_to(Flags& flags);

  std::string model = "models/ggml-base.en.bin";
  int threads;
  bool no_gpu = false;
  int gpu = 0;  // The first leaves the choice to us.
  bool flash_attention = true;
};

}  // namespace fluister::whisper_cpp
