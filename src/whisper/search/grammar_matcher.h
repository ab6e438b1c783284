#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <string_view>
#include <vector>

#include "whisper/search/grammar.h"

namespace fluister {

// Tells whether some bytes are a prefix of a text that a grammar accepts. Only one thread at a time may use it.
//
// This is an Earley recognizer, so it takes any context-free grammar. Equal item sets share one state, and transitions
// between states are memoized, so trying a whole vocabulary consists mostly of lookups. It throws if a grammar needs
// too much work.
class GrammarMatcher {
 public:
  struct Cursor {
    int state = 0;
    char32_t partial = 0;   // The bits so far of an incomplete UTF-8 character.
    int missing_bytes = 0;  // The number of bytes that this character still needs.
  };

  explicit GrammarMatcher(const Grammar& grammar);

  // Returns false if the grammar does not allow `bytes` next. `cursor` is then unusable.
  bool advance(Cursor& cursor, std::string_view bytes);

 private:
  static constexpr int kHere = -1;
  static constexpr int kDead = -1;

  struct Item {
    int position;  // An index into the grammar's symbols.
    int origin;    // The state in which its alternative began, or kHere.

    auto operator<=>(const Item&) const = default;
  };
  struct State {
    const std::vector<Item>* items;  // The items that are not complete yet.
    std::array<int, 128> after_ascii;
    std::map<char32_t, int> after_others;  // Both tables hold the next state plus 2, or 0 if it is not known yet.
    std::map<std::pair<char32_t, char32_t>, bool> takes_range;
  };

  int step(int state, char32_t character);
  bool takes_any(int state, char32_t first, char32_t last);
  std::vector<Item> scan(int state, char32_t first, char32_t last);
  int close(std::vector<Item> items);
  void spend(std::size_t work);

  const Grammar& grammar_;
  std::map<std::vector<Item>, int> numbers_;
  std::deque<State> states_;
  std::size_t work_ = 0;
};

}  // namespace fluister
