#include "flags.h"

#include <algorithm>
#include <thread>

#include "flag_values.h"
#include "whisper_cpp_adapter/decoding_settings.h"

namespace fluister::whisper_cpp {

void Flags::add(const char* names, const char* help, bool& target) {
  flags_.push_back({names, "", help, [&target](const std::string&) { target = true; }});
}

void Flags::add(const char* names, const char* help, int& target) {
  flags_.push_back({names, "N", fmt::format("{} [{}]", help, target),
                    [&target](const std::string& text) { target = integer_of(text); }});
}

void Flags::add(const char* names, const char* help, double& target) {
  flags_.push_back({names, "X", fmt::format("{} [{}]", help, target),
                    [&target](const std::string& text) { target = number_of(text); }});
}

void Flags::add(const char* names, const char* help, std::string& target) {
  flags_.push_back({names, "TEXT", target.empty() ? help : fmt::format("{} [{}]", help, target),
                    [&target](const std::string& text) { target = text; }});
}

void Flags::add(const char* names, const char* help, Words& target) {
  flags_.push_back({names, "FILE", help, [&target](const std::string& text) { target.push_back(text); }});
}

void Flags::add_unused(const char* names, const char* value, const std::string& reason) {
  const std::string message = fmt::format("{} has no effect: {}", cli::split(names, ' ').back(), reason);
  flags_.push_back({names, value, "no effect: " + reason, [message](const std::string&) { warn(message); }});
}

void Flags::parse(std::span<const std::string> arguments, Words* operands) const {
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const std::string& name = *word;
    if (operands != nullptr && (name == "-" || !name.starts_with('-'))) {
      if (!name.empty()) operands->push_back(name);
      continue;
    }
    const auto flag = std::find_if(flags_.begin(), flags_.end(), [&](const Flag& known) {
      const std::vector<std::string_view> names = cli::split(known.names, ' ');
      return std::find(names.begin(), names.end(), name) != names.end();
    });
    if (flag == flags_.end()) throw Exit(1, fmt::format("unknown argument: {}", name));
    if (!flag->value.empty() && ++word == arguments.end())
      throw Exit(1, fmt::format("argument {} requires value", name));
    or_exit(1, fmt::format("argument {}", name), [&] { flag->read(*word); });
  }
}

std::string Flags::help() const {
  std::string text = "options:\n";
  for (const Flag& flag : flags_) {
    std::string names = flag.names;
    if (const std::size_t space = names.find(' '); space != std::string::npos) names.insert(space, 1, ',');
    text += fmt::format("  {:42} {}\n", fmt::format("{} {}", names, flag.value), flag.help);
  }
  return text;
}

std::string Flags::usage(std::string_view program, std::string_view call) const {
  return fmt::format("\nusage: {}\nfluister, in place of whisper.cpp's {}\n\n{}\n", call, program, help());
}

EngineSettings::EngineSettings() : threads(std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 4)) {}

void EngineSettings::add_to(Flags& flags) {
  flags.add("-m --model", "a ggml file, or a Hugging Face or CTranslate2 folder", model);
  flags.add("-t --threads", "number of threads", threads);
  flags.add("-ng --no-gpu", "use the CPU only", no_gpu);
  flags.add("-fa --flash-attn", "use fused attention (always on)", flash_attention);
  flags.add_unused("-nfa --no-flash-attn", "", "attention is always fused");
}

}  // namespace fluister::whisper_cpp
