#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fluister/model.h"

// Converts fluister's segments to whisper.cpp's segments, which are called entries here. Times are in units of 10 ms.
namespace fluister::whisper_cpp {

struct EntryToken {
  Token id;
  std::string text;  // Whole UTF-8 characters, or the name of a special token such as "[_BEG_]".
  bool is_special;
  std::int64_t start;
  std::int64_t end;
  double probability;
};

struct Entry {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::string text;  // One line, with its leading space.
  std::vector<EntryToken> tokens;
  std::optional<char> speaker;
  bool speaker_turn = false;

  // Returns a label such as "(speaker 0)", or an empty string if there is no speaker.
  std::string speaker_label() const;
};

struct EntryOptions {
  int max_length = 0;  // In characters. 0: no limit.
  bool split_on_word = false;
  bool print_special = false;
  bool keeps_tokens_without_text = false;  // Keeps tokens that only continue a multi-byte character.
};

// Returns no entry if `segment` has no text, and several if it is longer than the options allow.
std::vector<Entry> entries_of(const Segment& segment, const Model& model, const EntryOptions& options);

std::int64_t ticks(double seconds);

// whisper.cpp's name for a special token, such as "[_BEG_]". Empty for a text token.
std::string special_name(Token token, const Model& model);

// Formats a time like 00:01:02.340, with `mark` before the milliseconds.
std::string timestamp(std::int64_t time, char mark);

std::string vtt_of(const std::vector<Entry>& entries);
std::string srt_of(const std::vector<Entry>& entries, std::int64_t cues_before);

// Such as "[00:00:00.000 --> 00:00:04.000]  ".
std::string time_label(const Entry& entry);

}  // namespace fluister::whisper_cpp
