#include "whisper_cpp_adapter/entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fluister/languages.h"
#include "fluister/output.h"

namespace fluister::whisper_cpp {
namespace {

std::string one_line(std::string_view text) {
  const std::string line = plain_line(text);
  return text.starts_with(line) && !line.empty() ? line : fmt::format(" {}", line);
}

std::vector<EntryToken> tokens_of(const Segment& segment, const Model& model, const EntryOptions& options) {
  std::vector<EntryToken> tokens;
  for (std::size_t i = 0; i < segment.tokens.size(); ++i) {
    const TimedText& detail = segment.token_details[i];
    const std::string special = special_name(segment.tokens[i], model);
    const std::string text = !special.empty() ? special : detail.text.empty() ? "" : one_line(detail.text);
    if (text.empty() && !options.keeps_tokens_without_text) continue;
    // whisper.cpp lists the timestamp token between two segments only in the first of them.
    if (i == 0 && special.starts_with("[_TT_")) continue;
    tokens.push_back(
        {segment.tokens[i], text, !special.empty(), ticks(detail.start), ticks(detail.end), detail.probability});
  }
  return tokens;
}

int character_count(std::string_view text) {
  return static_cast<int>(
      std::count_if(text.begin(), text.end(), [](unsigned char byte) { return (byte & 0xc0) != 0x80; }));
}

// Splits tokens into entries of at most max_length. With --split-on-word, a word is measured as a whole, so that its
// later tokens cannot make the entry too long.
std::vector<Entry> wrap(std::vector<EntryToken> tokens, const EntryOptions& options) {
  const auto may_start = [&](const EntryToken& token) {
    return !token.is_special && !token.text.empty() && (!options.split_on_word || token.text.starts_with(' '));
  };
  std::vector<Entry> entries(1);
  int length = 0;
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::find_if(first + 1, tokens.end(), may_start);
    int more = 0;
    for (auto token = first; token != end; ++token) more += token->is_special ? 0 : character_count(token->text);
    if (options.max_length > 0 && length > 0 && length + more > options.max_length) {
      entries.back().end = first->start;
      entries.push_back({.start = first->start});
      length = 0;
    }
    length += more;
    for (; first != end; ++first) {
      if (!first->is_special || options.print_special) entries.back().text += first->text;
      entries.back().tokens.push_back(std::move(*first));
    }
  }
  return entries;
}

// Gives each entry a duration above zero, if the segment is long enough for that.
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

}  // namespace

std::string Entry::speaker_label() const { return speaker ? fmt::format("(speaker {})", *speaker) : ""; }

std::int64_t ticks(double seconds) { return std::llround(100 * seconds); }

std::string special_name(Token token, const Model& model) {
  const SpecialTokens& ids = model.special_tokens();
  if (token < ids.end_of_text) return "";
  if (token > ids.first_timestamp) return fmt::format("[_TT_{}]", token - ids.first_timestamp);
  for (const auto& [id, name] : {std::pair{ids.end_of_text, "EOT"},
                                 {ids.start_of_transcript, "SOT"},
                                 {ids.translate, "TRANSLATE"},
                                 {ids.transcribe, "TRANSCRIBE"},
                                 {ids.start_of_lm, "SOLM"},
                                 {ids.start_of_previous, "PREV"},
                                 {ids.no_speech, "NOSP"},
                                 {ids.no_timestamps, "NOT"},
                                 {ids.first_timestamp, "BEG"}}) {
    if (token == id) return fmt::format("[_{}_]", name);
  }
  return fmt::format("[_LANG_{}]", language_code(token - ids.first_language));
}

std::vector<Entry> entries_of(const Segment& segment, const Model& model, const EntryOptions& options) {
  if (segment.text.empty()) return {};
  std::vector<Entry> parts = wrap(tokens_of(segment, model, options), options);
  // whisper.cpp prints the timestamp token between two segments in the text of both.
  const std::string opening = special_name(segment.tokens.front(), model);
  if (options.print_special && opening.starts_with("[_TT_")) parts.front().text.insert(0, opening);
  parts.front().start = ticks(segment.start);
  parts.back().end = ticks(segment.end);
  parts.back().speaker_turn = segment.speaker_turn;
  spread(parts);
  return parts;
}

std::string timestamp(std::int64_t time, char mark) {
  return fmt::format("{:02}:{:02}:{:02}{}{:03}", time / 360'000, time / 6000 % 60, time / 100 % 60, mark,
                     time % 100 * 10);
}

std::string vtt_of(const std::vector<Entry>& entries) {
  std::string file = "WEBVTT\n\n";
  for (const Entry& entry : entries) {
    file += fmt::format("{} --> {}\n{}{}\n\n", timestamp(entry.start, '.'), timestamp(entry.end, '.'),
                        entry.speaker ? fmt::format("<v Speaker{}>", *entry.speaker) : "",
                        escape_text(entry.text, OutputFormat::vtt));
  }
  return file;
}

std::string srt_of(const std::vector<Entry>& entries, std::int64_t cues_before) {
  std::string file;
  for (const Entry& entry : entries) {
    file += fmt::format("{}\n{} --> {}\n{}{}\n\n", ++cues_before, timestamp(entry.start, ','),
                        timestamp(entry.end, ','), entry.speaker_label(), escape_text(entry.text, OutputFormat::srt));
  }
  return file;
}

std::string time_label(const Entry& entry) {
  return fmt::format("[{} --> {}]  ", timestamp(entry.start, '.'), timestamp(entry.end, '.'));
}

}  // namespace fluister::whisper_cpp
