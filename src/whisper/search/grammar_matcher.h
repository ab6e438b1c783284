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

// Tells whether bytes can begin a text of a grammar. Used by one thread at a time.
//
// It is Earley's recognizer, which takes any grammar. Equal item sets are one state, and steps between states are
// remembered, so that trying a whole vocabulary is mostly looking up. It throws if a grammar needs too much work.
class GrammarMatcher {
 public:
  struct Cursor {
    int state = 0;
    char32_t partial = 0;   // The bits so far of a character...
    int missing_bytes = 0;  // ...that lacks so many bytes.
  };

  explicit GrammarMatcher(const Grammar& grammar);

  // Returns false, and leaves `cursor` unusable, if the grammar cannot go on so.
  bool advance(Cursor& cursor, std::string_view bytes);

 private:
  static constexpr int kHere = -1;
  static constexpr int kDead = -1;

  struct Item {
    int position;  // In the grammar's symbols.
    int origin;    // The state in which its alternative began, or kHere.

    auto operator<=>(const Item&) const = default;
  };
  struct State {
    const std::vector<Item>* items;  // Those that wait for something.
    std::array<int, 128> after_ascii;
    std::map<char32_t, int> after_others;  // Both hold the next state plus 2, or 0 if that is not known yet.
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
