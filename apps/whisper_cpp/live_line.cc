#include "live_line.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace fluister::whisper_cpp {
namespace {

std::string style_of(double probability, const CliSettings& settings) {
  constexpr std::array kRedToGreen = {160, 166, 208, 215, 227, 114, 71};
  if (!settings.print_colors) return probability < 0.33 ? "7" : probability < 0.66 ? "4" : "2";
  const auto step = static_cast<std::size_t>(std::pow(probability, 3) * kRedToGreen.size());
  return fmt::format("38;5;{}", kRedToGreen[std::min(step, kRedToGreen.size() - 1)]);
}

}  // namespace

std::string live_line(const Entry& entry, const CliSettings& settings) {
  const bool timed = settings.options.timestamps;
  std::string line = timed ? time_label(entry) : "";
  line += entry.speaker_label();
  if (settings.print_colors || settings.print_confidence) {
    for (const EntryToken& token : entry.tokens) {
      if (!token.is_special || settings.print_special)
        line += fmt::format("\033[{}m{}\033[0m", style_of(token.probability, settings), token.text);
    }
  } else {
    line += entry.text;
  }
  if (entry.speaker_turn) line += " [SPEAKER_TURN]";
  return timed || settings.diarize ? line + '\n' : line;
}

}  // namespace fluister::whisper_cpp
