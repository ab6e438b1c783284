#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace fluister {

// A context-free grammar over characters.
struct Grammar {
  struct Symbol {
    enum class Kind : std::uint8_t { characters, rule, end };
    Kind kind;
    int index;  // The index of a character set or a rule. For an end, the rule that it ends.
  };
  using CharacterSet = std::vector<std::pair<char32_t, char32_t>>;  // Inclusive ranges.

  std::vector<Symbol> symbols;          // All alternatives in sequence, each closed by an end symbol.
  std::vector<std::vector<int>> rules;  // For each rule, the index in `symbols` of each alternative.
  std::vector<CharacterSet> character_sets;
  int start = 0;  // The index of the start rule.
};

// Reads whisper.cpp's GBNF, of at most 1 MB and with groups at most 64 deep. Errors name the line.
// `start_rule` is as in TranscribeOptions.
Grammar parse_grammar(std::string_view text, std::string_view start_rule);

}  // namespace fluister
