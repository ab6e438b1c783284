#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "program.h"

namespace fluister::whisper_cpp {

// Parses arguments by whisper.cpp's rules, which CLI11 does not support: short names have several letters and are never
// grouped, and a value is always a separate argument.
class Flags {
 public:
  using Reader = std::function<void(const std::string&)>;

  // `names` looks like "-t --threads". The help shows the current value of `target` as the default.
  void add(const char* names, const char* help, bool& target);
  void add(const char* names, const char* help, int& target);
  void add(const char* names, const char* help, double& target);
  void add(const char* names, const char* help, std::string& target);
  void add(const char* names, const char* help, Words& target);
  // Adds a flag that is accepted for compatibility but has no effect. Using it prints a warning with `reason`. `value`
  // is the name of its value in the help, or empty if it takes none.
  void add_unused(const char* names, const char* value, const std::string& reason);

  // Arguments that are not flags are appended to `operands`. If `operands` is null, they are an error.
  void parse(std::span<const std::string> arguments, Words* operands) const;
  std::string help() const;
  // The help, under a heading that names whisper.cpp's `program` and shows the usage line `call`.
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
  int gpu = 0;  // 0 lets fluister choose the device.
  bool flash_attention = true;
};

}  // namespace fluister::whisper_cpp
