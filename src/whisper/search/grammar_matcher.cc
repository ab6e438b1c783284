#include "whisper/search/grammar_matcher.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/errors.h"

namespace fluister {
namespace {

using Kind = Grammar::Symbol::Kind;

// Work is counted in visits to an item. This limit keeps one window to a few seconds and about 100 MB.
constexpr std::size_t kMaxWork = 400'000'000;
constexpr std::size_t kWorkOfNewItem = 40;
constexpr std::size_t kWorkOfNewState = 4000;
constexpr std::size_t kWorkOfNewStep = 200;

}  // namespace

GrammarMatcher::GrammarMatcher(const Grammar& grammar) : grammar_(grammar) {
  std::vector<Item> items;
  for (const int position : grammar.rules[grammar.start]) items.push_back({position, kHere});
  close(std::move(items));
}

bool GrammarMatcher::advance(Cursor& cursor, std::string_view bytes) {
  for (const unsigned char byte : bytes) {
    const int ones = std::countl_one(byte);
    if ((ones == 1) != (cursor.missing_bytes > 0) || ones > 4) return false;
    cursor.partial = (ones == 1 ? cursor.partial << 6 : 0) | (byte & 0x7fu >> ones);
    cursor.missing_bytes = ones == 1 ? cursor.missing_bytes - 1 : std::max(ones - 1, 0);
    if (cursor.missing_bytes > 0) continue;
    if (ones == 1 && cursor.partial < 0x80) return false;  // An overlong form.
    cursor.state = step(cursor.state, cursor.partial);
    if (cursor.state == kDead) return false;
  }
  if (cursor.missing_bytes == 0) return true;
  const int bits = 6 * cursor.missing_bytes;
  // The lowest character that these bytes can begin, not counting overlong forms.
  const char32_t least = cursor.partial > 0 ? 0x80 : cursor.missing_bytes == 3 ? 0x10000 : 0x800;
  const char32_t first = std::max<char32_t>(cursor.partial << bits, least);
  const char32_t last = ((cursor.partial + 1) << bits) - 1;
  return first <= last && takes_any(cursor.state, first, last);
}

int GrammarMatcher::step(int state, char32_t character) {
  State& from = states_[state];
  int& known = character < from.after_ascii.size() ? from.after_ascii[character] : from.after_others[character];
  if (known == 0) {
    std::vector<Item> items = scan(state, character, character);
    known = 2 + (items.empty() ? kDead : close(std::move(items)));
  }
  return known - 2;
}

bool GrammarMatcher::takes_any(int state, char32_t first, char32_t last) {
  const auto [known, is_new] = states_[state].takes_range.try_emplace({first, last});
  if (is_new) known->second = !scan(state, first, last).empty();
  return known->second;
}

// Earley's scan: returns the items that advance over a character from `first` to `last`.
std::vector<GrammarMatcher::Item> GrammarMatcher::scan(int state, char32_t first, char32_t last) {
  spend(kWorkOfNewStep + states_[state].items->size());
  std::vector<Item> items;
  for (const auto [position, origin] : *states_[state].items) {
    const auto [kind, index] = grammar_.symbols[position];
    if (kind != Kind::characters) continue;
    const Grammar::CharacterSet& set = grammar_.character_sets[index];
    spend(set.size());
    if (std::any_of(set.begin(), set.end(), [&](auto range) { return range.first <= last && range.second >= first; })) {
      items.push_back({position + 1, origin == kHere ? state : origin});
    }
  }
  return items;
}

// Earley's prediction and completion: adds every item that follows from `items` without reading a character, and
// returns the state of that set.
int GrammarMatcher::close(std::vector<Item> items) {
  std::set<Item> known(items.begin(), items.end());
  const auto add = [&](Item item) {
    spend(kWorkOfNewItem);
    if (known.insert(item).second) items.push_back(item);
  };
  std::map<int, std::vector<Item>> waiting;  // For each rule that begins here, the items that wait for it.
  std::set<int> ended_here;
  while (!items.empty()) {
    const Item item = items.back();
    items.pop_back();
    const auto [kind, rule] = grammar_.symbols[item.position];
    if (kind == Kind::rule) {
      if (waiting[rule].empty()) {
        for (const int position : grammar_.rules[rule]) add({position, kHere});
      }
      waiting[rule].push_back(item);
      if (ended_here.contains(rule)) add({item.position + 1, item.origin});
    } else if (kind == Kind::end && item.origin == kHere) {
      ended_here.insert(rule);
      for (const Item parent : waiting[rule]) add({parent.position + 1, parent.origin});
    } else if (kind == Kind::end) {
      spend(states_[item.origin].items->size());
      for (const auto [position, origin] : *states_[item.origin].items) {
        const Grammar::Symbol next = grammar_.symbols[position];
        if (next.kind == Kind::rule && next.index == rule) add({position + 1, origin == kHere ? item.origin : origin});
      }
    }
  }
  std::copy_if(known.begin(), known.end(), std::back_inserter(items),
               [&](Item item) { return grammar_.symbols[item.position].kind != Kind::end; });
  const auto [found, is_new] = numbers_.try_emplace(std::move(items), static_cast<int>(states_.size()));
  if (is_new) {
    spend(kWorkOfNewState);
    states_.push_back({.items = &found->first});
  }
  return found->second;
}

void GrammarMatcher::spend(std::size_t work) {
  work_ += work;
  if (work_ > kMaxWork) {
    fail(ErrorKind::invalid_argument,
         "The grammar allows too many ways to read a text. Make it smaller or less ambiguous.");
  }
}

}  // namespace fluister
