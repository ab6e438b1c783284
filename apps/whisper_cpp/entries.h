#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli_input.h"
#include "cli_settings.h"
#include "fluister/model.h"

// Segments as whisper.cpp has them. Times are in units of 10 ms.
namespace fluister::whisper_cpp {

struct EntryToken {
  Token id;
  std::string text;  // Whole characters, or such as "[_BEG_]".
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

  // Such as "(speaker 0)", or nothing.
  std::string speaker_label() const;
};

// Adds those of `segment`: none if it has no text, and several if it is longer than the settings allow.
void add_entries(const Segment& segment, const Model& model, const CliSettings& settings, const CliInput& input,
                 std::vector<Entry>& entries);

// Such as 00:01:02.340, with `mark` before the milliseconds.
std::string timestamp(std::int64_t time, char mark);

// What standard output gets.
std::string live_line(const Entry& entry, const CliSettings& settings);

}  // namespace fluister::whisper_cpp
