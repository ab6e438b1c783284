#include "whisper/search/grammar.h"

#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string>

#include "base/errors.h"

namespace fluister {
namespace {

using Symbol = Grammar::Symbol;
using Sequence = std::vector<Symbol>;

constexpr std::size_t kLargestGrammar = 1'000'000;
constexpr int kDeepestGroup = 64;
constexpr char32_t kLastCharacter = 0x10ffff;
constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";

Grammar::CharacterSet complement(Grammar::CharacterSet ranges) {
  std::sort(ranges.begin(), ranges.end());
  Grammar::CharacterSet others;
  char32_t next = 0;
  for (const auto& [first, last] : ranges) {
    if (first > next) others.emplace_back(next, first - 1);
    next = std::max<char32_t>(next, last + 1);
  }
  if (next <= kLastCharacter) others.emplace_back(next, kLastCharacter);
  return others;
}

class GrammarParser {
 public:
  explicit GrammarParser(std::string_view text) : text_(text), rest_(text) {}

  Grammar parse(std::string_view start_rule) {
    for (skip_space(Lines::many); !rest_.empty(); skip_space(Lines::many)) parse_rule();
    if (names_.empty())
      fail(ErrorKind::invalid_argument, "The grammar has no rules. Write one as: root ::= \" yes\" | \" no\"");
    for (const auto& [name, rule] : names_) {
      rest_ = text_.substr(name.data() - text_.data());
      if (grammar_.rules[rule].empty()) reject(fmt::format("a definition of the rule '{}'", name));
    }
    const auto start = names_.find(start_rule.empty() ? "root" : start_rule);
    if (start != names_.end()) {
      grammar_.start = start->second;
    } else if (!start_rule.empty()) {
      fail(ErrorKind::invalid_argument, "The grammar has no rule '{}'.", start_rule);
    }
    return std::move(grammar_);
  }

 private:
  enum class Lines { one, many };

  [[noreturn]] void reject(std::string_view expected) const {
    fail(ErrorKind::invalid_argument, "The grammar needs {}, at line {}.", expected,
         1 + std::count(text_.begin(), text_.end() - rest_.size(), '\n'));
  }

  bool take(std::string_view mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }

  std::string_view take_until(std::size_t end) {
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_space(Lines lines) {
    do {
      take_until(rest_.find_first_not_of(lines == Lines::many ? " \t\r\n" : " \t\r"));
    } while (take("#") && (take_until(rest_.find('\n')), true));
  }

  int new_rule() {
    grammar_.rules.emplace_back();
    return static_cast<int>(grammar_.rules.size()) - 1;
  }

  int parse_name() {
    const std::string_view name = take_until(rest_.find_first_not_of(kNameCharacters));
    if (name.empty()) reject("the name of a rule");
    const auto known = names_.find(name);
    return known != names_.end() ? known->second : names_[name] = new_rule();
  }

  void add_alternative(int rule, const Sequence& sequence) {
    grammar_.rules[rule].push_back(static_cast<int>(grammar_.symbols.size()));
    grammar_.symbols.insert(grammar_.symbols.end(), sequence.begin(), sequence.end());
    grammar_.symbols.push_back({Symbol::Kind::end, rule});
  }

  void parse_rule() {
    const int rule = parse_name();
    if (!grammar_.rules[rule].empty()) reject("one definition of each rule, not two");
    skip_space(Lines::one);
    if (!take("::=")) reject("'::=' after the name of a rule");
    parse_alternatives(rule, 0);
    if (!rest_.empty() && !take("\n")) reject("text in straight quotes, a [set], a name, or the end of the line");
  }

  void parse_alternatives(int rule, int depth) {
    if (depth > kDeepestGroup) reject(fmt::format("groups that are at most {} deep", kDeepestGroup));
    do {
      skip_space(Lines::many);
      add_alternative(rule, parse_sequence(depth));
    } while (take("|"));
  }

  Sequence parse_sequence(int depth) {
    Sequence sequence;
    std::optional<std::size_t> last_item;
    for (;; skip_space(depth > 0 ? Lines::many : Lines::one)) {
      const char next = rest_.empty() ? '\n' : rest_.front();
      if (take("*") || take("+") || take("?")) {
        if (!last_item) reject(fmt::format("something to repeat before '{}'", next));
        const Symbol repeated = repeat({sequence.begin() + *last_item, sequence.end()}, next);
        sequence.resize(*last_item);
        sequence.push_back(repeated);
        continue;
      }
      last_item = sequence.size();
      if (take("\"")) {
        while (!take("\"")) {
          const char32_t character = parse_character("a closing quote");
          sequence.push_back(add_set({{character, character}}));
        }
      } else if (take("[")) {
        sequence.push_back(parse_set());
      } else if (take("(")) {
        sequence.push_back({Symbol::Kind::rule, new_rule()});
        parse_alternatives(sequence.back().index, depth + 1);
        if (!take(")")) reject("a ')'");
      } else if (kNameCharacters.find(next) != std::string_view::npos) {
        sequence.push_back({Symbol::Kind::rule, parse_name()});
      } else {
        return sequence;
      }
    }
  }

  // Makes a rule for `*`, `+` or `?`. It is left-recursive, so that after each repetition the matcher returns to a
  // state that it already knows.
  Symbol repeat(Sequence item, char how) {
    const Symbol rule = {Symbol::Kind::rule, new_rule()};
    add_alternative(rule.index, how == '+' ? item : Sequence{});
    if (how != '?') item.insert(item.begin(), rule);
    add_alternative(rule.index, item);
    return rule;
  }

  Symbol add_set(Grammar::CharacterSet set) {
    grammar_.character_sets.push_back(std::move(set));
    return {Symbol::Kind::characters, static_cast<int>(grammar_.character_sets.size()) - 1};
  }

  Symbol parse_set() {
    const bool negated = take("^");
    Grammar::CharacterSet set;
    while (!take("]")) {
      const char32_t first = parse_character("a ']'");
      const char32_t last = !rest_.starts_with("-]") && take("-") ? parse_character("a ']'") : first;
      if (last < first) reject("a range that starts with its lowest character");
      set.emplace_back(first, last);
    }
    return add_set(negated ? complement(std::move(set)) : std::move(set));
  }

  char32_t parse_character(std::string_view closing) {
    if (rest_.empty() || rest_.front() == '\n') reject(closing);
    if (!take("\\")) {
      const char* end = rest_.data();
      const char32_t character = utf8::unchecked::next(end);
      rest_.remove_prefix(end - rest_.data());
      return character;
    }
    for (const auto& [mark, digits] : {std::pair{"x", 2}, {"u", 4}, {"U", 8}}) {
      if (!take(mark)) continue;
      const std::string_view hex = take_until(digits);
      std::uint32_t value = 0;
      const auto [end, error] = std::from_chars(hex.data(), hex.data() + hex.size(), value, 16);
      if (end - hex.data() != digits || value > kLastCharacter)
        reject(fmt::format("a character's {} hexadecimal digits", digits));
      return value;
    }
    for (const auto& [mark, value] :
         {std::pair{"t", U'\t'}, {"r", U'\r'}, {"n", U'\n'}, {"\\", U'\\'}, {"\"", U'"'}, {"[", U'['}, {"]", U']'}}) {
      if (take(mark)) return value;
    }
    reject("one of x u U t r n \\ \" [ ] after a backslash");
  }

  std::string_view text_;
  std::string_view rest_;
  std::map<std::string_view, int> names_;  // Each key points to the name's first occurrence in the text.
  Grammar grammar_;
};

}  // namespace

Grammar parse_grammar(std::string_view text, std::string_view start_rule) {
  if (text.size() > kLargestGrammar) {
    fail(ErrorKind::invalid_argument, "The grammar has {} bytes; the limit is {}.", text.size(), kLargestGrammar);
  }
  if (!utf8::is_valid(text.begin(), text.end())) fail(ErrorKind::invalid_argument, "The grammar is not UTF-8 text.");
  return GrammarParser(text).parse(start_rule);
}

}  // namespace fluister
