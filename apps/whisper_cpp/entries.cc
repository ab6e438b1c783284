#include "entries.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "fluister/output.h"

namespace fluister::whisper_cpp {
namespace {

std::int64_t ticks(double seconds) { return std::llround(100 * seconds); }

std::string one_line(std::string_view text) {
  const std::string line = plain_line(text);
  return text.starts_with(line) && !line.empty() ? line : fmt::format(" {}", line);
}

// From such as "<|1.20|>".
std::string special_name(const std::string& name) {
  const std::string inner = name.substr(2, name.size() - 4);
  if (inner == "0.00") return "[_BEG_]";
  if (inner == "startoflm") return "[_SOLM_]";
  return inner.find('.') != std::string::npos ? fmt::format("[_TT_{}]", ticks(std::stod(inner)) / 2)
                                              : fmt::format("[_LANG_{}]", inner);
}

std::vector<EntryToken> tokens_of(const Segment& segment, const Model& model) {
  std::vector<EntryToken> tokens;
  for (std::size_t i = 0; i < segment.tokens.size(); ++i) {
    const TimedText& detail = segment.token_details[i];
    const std::string special = model.special_token_name(segment.tokens[i]);
    const std::string text = !special.empty()      ? special_name(special)
                             : detail.text.empty() ? ""
                                                   : one_line(detail.text);
    // whisper.cpp gives a timestamp between two segments to the first only.
    if (text.empty() || (i == 0 && text.starts_with("[_TT_"))) continue;
    tokens.push_back(
        {segment.tokens[i], text, !special.empty(), ticks(detail.start), ticks(detail.end), detail.probability});
  }
  return tokens;
}

int character_count(std::string_view text) {
  return static_cast<int>(
      std::count_if(text.begin(), text.end(), [](unsigned char byte) { return (byte & 0xc0) != 0x80; }));
}

// With --split-on-word, a word counts as a whole, so that none makes its entry too long.
std::vector<Entry> wrap(std::vector<EntryToken> tokens, const CliSettings& settings) {
  const auto may_start = [&](const EntryToken& token) {
    return !token.is_special && (!settings.split_on_word || token.text.starts_with(' '));
  };
  std::vector<Entry> entries(1);
  int length = 0;
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::find_if(first + 1, tokens.end(), may_start);
    int more = 0;
    for (auto token = first; token != end; ++token) more += token->is_special ? 0 : character_count(token->text);
    if (settings.max_length > 0 && length > 0 && length + more > settings.max_length) {
      entries.back().end = first->start;
      entries.push_back({.start = first->start});
      length = 0;
    }
    length += more;
    for (; first != end; ++first) {
      if (!first->is_special || settings.print_special) entries.back().text += first->text;
      entries.back().tokens.push_back(std::move(*first));
    }
  }
  return entries;
}

// Where the segment has the time, each of its entries gets some.
void spread(std::vector<Entry>& entries) {
  for (std::size_t i = 1; i < entries.size(); ++i)
    entries[i].start = std::max(entries[i].start, entries[i - 1].start + 1);
  for (std::size_t i = entries.size() - 1; i > 0; --i) {
    entries[i - 1].end = entries[i].start =
        std::max(std::min(entries[i].start, entries[i].end - 1), entries.front().start);
  }
  for (Entry& entry : entries) {
    for (EntryToken& token : entry.tokens) {
      token.start = std::min(std::max(token.start, entry.start), entry.end);
      token.end = std::min(std::max(token.end, token.start), entry.end);
    }
  }
}

std::string style_of(double probability, const CliSettings& settings) {
  constexpr std::array kRedToGreen = {160, 166, 208, 215, 227, 114, 71};
  if (!settings.print_colors) return probability < 0.33 ? "7" : probability < 0.66 ? "4" : "2";
  const auto step = static_cast<std::size_t>(std::pow(probability, 3) * kRedToGreen.size());
  return fmt::format("38;5;{}", kRedToGreen[std::min(step, kRedToGreen.size() - 1)]);
}

}  // namespace

std::string Entry::speaker_label() const { return speaker ? fmt::format("(speaker {})", *speaker) : ""; }

void add_entries(const Segment& segment, const Model& model, const CliSettings& settings, const CliInput& input,
                 std::vector<Entry>& entries) {
  if (segment.text.empty()) return;
  std::vector<Entry> parts = wrap(tokens_of(segment, model), settings);
  // The timestamp between two segments is in the text of both.
  const std::string opening = model.special_token_name(segment.tokens.front());
  if (settings.print_special && !opening.empty() && special_name(opening).starts_with("[_TT_"))
    parts.front().text.insert(0, special_name(opening));
  parts.front().start = ticks(segment.start);
  parts.back().end = ticks(segment.end);
  parts.back().speaker_turn = segment.speaker_turn;
  spread(parts);
  for (Entry& part : parts) {
    if (settings.diarize) part.speaker = input.louder_channel(part.start, part.end);
    entries.push_back(std::move(part));
  }
}

std::string timestamp(std::int64_t time, char mark) {
  return fmt::format("{:02}:{:02}:{:02}{}{:03}", time / 360'000, time / 6000 % 60, time / 100 % 60, mark,
                     time % 100 * 10);
}

std::string live_line(const Entry& entry, const CliSettings& settings) {
  const bool timed = settings.options.timestamps;
  std::string line = timed ? fmt::format("[{} --> {}]  ", timestamp(entry.start, '.'), timestamp(entry.end, '.')) : "";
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
