#include "text/chinese_script.h"

#include <utf8.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <unordered_map>

#include "base/ascii.h"
#include "text/pattern.h"

namespace fluister {
namespace embedded {

std::span<const std::uint8_t> simplified_characters();
std::span<const std::uint8_t> traditional_characters();
std::span<const std::uint8_t> taiwan_variants();

}  // namespace embedded
namespace {

using Table = std::unordered_map<char32_t, char32_t>;

enum class Ambiguous { replaced, kept };

// Each line is a comment that starts with '#', or has a character, a tab, and its replacements with the most common
// one first. `ambiguous` is for a character that is among its own replacements.
Table read_table(std::span<const std::uint8_t> file, Ambiguous ambiguous) {
  std::u32string text;
  utf8::utf8to32(file.begin(), file.end(), std::back_inserter(text));
  Table table;
  for (std::u32string_view rest = text; !rest.empty();) {
    const std::u32string_view line = rest.substr(0, rest.find(U'\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.size() < 3 || line[1] != U'\t' || line[0] == line[2]) continue;
    if (ambiguous == Ambiguous::replaced || line.find(line[0], 2) == std::u32string_view::npos)
      table[line[0]] = line[2];
  }
  return table;
}

// OpenCC's own traditional forms are partly archaic, so they are replaced by those that Taiwan uses.
Table read_traditional_table() {
  Table table = read_table(embedded::traditional_characters(), Ambiguous::kept);
  const Table variants = read_table(embedded::taiwan_variants(), Ambiguous::replaced);
  for (auto& [simplified, traditional] : table) {
    if (const auto variant = variants.find(traditional); variant != variants.end()) traditional = variant->second;
  }
  std::erase_if(table, [](const auto& entry) { return entry.first == entry.second; });
  return table;
}

const Table& replacements_for(ChineseScript script) {
  static const Table to_simplified = read_table(embedded::simplified_characters(), Ambiguous::replaced);
  static const Table to_traditional = read_traditional_table();
  return script == ChineseScript::simplified ? to_simplified : to_traditional;
}

}  // namespace

std::optional<ChineseScript> script_of_tag(std::string_view tag) {
  // A script comes before a region, and overrules it.
  static const Pattern simplified(R"((zh|zho|chi|cmn|yue)([-_](yue|cmn))?[-_](hans|cn|sg|my)(?![a-z]))");
  static const Pattern traditional(R"((zh|zho|chi|cmn|yue)([-_](yue|cmn))?[-_](hant|tw|hk|mo)(?![a-z]))");
  const std::string lower = ascii_lower_case(tag);
  if (simplified.matches(lower)) return ChineseScript::simplified;
  if (traditional.matches(lower)) return ChineseScript::traditional;
  return std::nullopt;
}

std::optional<ChineseScript> script_of_text(std::string_view text) {
  const std::u32string characters = utf8::utf8to32(text);
  const auto count_foreign_to = [&](ChineseScript script) {
    return std::ranges::count_if(characters, [&](char32_t character) {
      return character >= 0x80 && replacements_for(script).contains(character);
    });
  };
  const auto lead = count_foreign_to(ChineseScript::traditional) - count_foreign_to(ChineseScript::simplified);
  if (lead == 0) return std::nullopt;
  return lead > 0 ? ChineseScript::simplified : ChineseScript::traditional;
}

std::string convert_to_script(std::string_view text, ChineseScript script) {
  const Table& table = replacements_for(script);
  std::u32string characters = utf8::utf8to32(text);
  for (char32_t& character : characters) {
    if (const auto replacement = table.find(character); replacement != table.end()) character = replacement->second;
  }
  return utf8::utf32to8(characters);
}

}  // namespace fluister
