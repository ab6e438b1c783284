#include "suggestions.h"

#include <algorithm>
#include <array>

#include "flag_values.h"

namespace fluister::cli {
namespace {

struct Synonym {
  std::string_view theirs;
  std::string_view ours;
};

// Names that differ from ours by more than '_' for '-'.
constexpr auto kFlagSynonyms = std::to_array<Synonym>({
    // openai/whisper
    {"--condition-on-previous-text", "--no-previous-text"},
    {"--fp16", "--precision"},
    {"--initial-prompt", "--prompt"},
    {"--max-words-per-line", "--max-words"},
    {"--model-dir", "--model"},
    {"--output-format", "--format"},
    {"--temperature-increment-on-fallback", "--temperature-increment"},
    // faster-whisper
    {"--compute-type", "--precision"},
    {"--cpu-threads", "--threads"},
    {"--device-index", "--device"},
    {"--log-prob-threshold", "--log-probability-threshold"},
    {"--model-size-or-path", "--model"},
    {"--vad-filter", "--no-vad"},
    {"--without-timestamps", "--no-timestamps"},
    // whisper.cpp
    {"--max-len", "--max-line-width"},
    {"--no-gpu", "--device"},
    {"--no-prints", "--quiet"},
    {"--output-csv", "--format"},
    {"--output-file", "--output-dir"},
    {"--output-json", "--format"},
    {"--output-lrc", "--format"},
    {"--output-srt", "--format"},
    {"--output-txt", "--format"},
    {"--output-vtt", "--format"},
    {"--translate", "--task"},
});

constexpr auto kCommandSynonyms = std::to_array<Synonym>({
    {"benchmark", "bench"},
    {"download", "models pull"},
    {"list", "models list"},
    {"pull", "models pull"},
    {"quantize", "convert"},
    {"remove", "models remove"},
    {"stream", "live"},
    {"translate", "--task translate"},
    {"version", "--version"},
});

constexpr std::size_t kMinAbbreviationLetters = 3;

std::size_t count_letters(std::string_view word) { return word.size() - std::ranges::count(word, '-'); }

// Counts insertions, deletions, substitutions and swaps of adjacent characters.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector table(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      std::size_t& distance = table[i][j];
      if (i == 0 || j == 0) {
        distance = i + j;
        continue;
      }
      const std::size_t substitution = table[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      distance = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, substitution});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        distance = std::min(distance, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

// Allows one typing error for each four letters.
std::optional<std::string> nearest_spelling(std::string_view word, const std::vector<Synonym>& names) {
  std::optional<std::string> nearest;
  std::size_t limit = (count_letters(word) + 1) / 4 + 1;
  for (const auto& [theirs, ours] : names) {
    const std::size_t distance = edit_distance(word, theirs);
    if (distance >= limit) continue;
    limit = distance;
    nearest = ours;
  }
  return nearest;
}

std::optional<std::string> first_completion(std::string_view word, const std::vector<std::string>& choices) {
  if (count_letters(word) < kMinAbbreviationLetters) return std::nullopt;
  const auto found = std::ranges::find_if(choices, [&](const std::string& choice) { return choice.starts_with(word); });
  return found == choices.end() ? std::nullopt : std::optional(*found);
}

std::vector<Synonym> as_own_synonyms(const std::vector<std::string>& choices) {
  std::vector<Synonym> names;
  names.reserve(choices.size());
  for (const std::string& choice : choices) names.push_back({choice, choice});
  return names;
}

}  // namespace

std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& choices) {
  const std::string wanted = lower_case(std::string(word));
  if (auto nearest = nearest_spelling(wanted, as_own_synonyms(choices))) return nearest;
  return first_completion(wanted, choices);
}

std::optional<std::string> nearest_flag(std::string_view unknown, const std::vector<std::string>& flags) {
  std::string wanted = lower_case(std::string(unknown.substr(0, unknown.find('='))));
  std::ranges::replace(wanted, '_', '-');
  std::vector<Synonym> names = as_own_synonyms(flags);
  for (const Synonym& synonym : kFlagSynonyms) {
    if (std::ranges::find(flags, synonym.ours) != flags.end()) names.push_back(synonym);
  }
  if (auto nearest = nearest_spelling(wanted, names)) return nearest;
  return first_completion(wanted, flags);
}

std::optional<std::string> nearest_command(std::string_view word, const std::vector<std::string>& commands) {
  const std::string wanted = lower_case(std::string(word));
  for (const auto& [theirs, ours] : kCommandSynonyms) {
    if (theirs == wanted) return std::string(ours);
  }
  return nearest_spelling(wanted, as_own_synonyms(commands));
}

}  // namespace fluister::cli
