#include "output/escapes.h"

#include <fmt/core.h>

#include <optional>

#include "fluister/output.h"
#include "output/json_writer.h"

namespace fluister {
namespace {

struct Control {
  unsigned code_point = 0;
  std::size_t bytes = 0;
};

// The control character or Unicode line separator with which `text` starts.
std::optional<Control> leading_control(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0u; };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return Control{byte(0), 1};
  if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) <= 0x9f) return Control{byte(1), 2};
  if (text.starts_with("\u2028")) return Control{0x2028, 3};
  if (text.starts_with("\u2029")) return Control{0x2029, 3};
  // XML does not allow these two.
  if (text.starts_with("\xef\xbf\xbe")) return Control{0xfffe, 3};
  if (text.starts_with("\xef\xbf\xbf")) return Control{0xffff, 3};
  return std::nullopt;
}

template <typename Replacement>
std::string replace_controls(std::string_view text, Replacement replacement) {
  std::string result;
  while (!text.empty()) {
    const std::optional<Control> control = leading_control(text);
    if (control) {
      result += replacement(control->code_point);
    } else {
      result += text.front();
    }
    text.remove_prefix(control ? control->bytes : 1);
  }
  return result;
}

std::string replace_all(std::string_view text, char character, std::string_view replacement) {
  std::string result;
  for (const char& each : text) result += each == character ? replacement : std::string_view(&each, 1);
  return result;
}

// For formats without escapes: inserts an invisible word joiner after each of `marks`, so that it cannot open a tag.
std::string defuse(std::string line, std::string_view marks) {
  for (const char mark : marks) line = replace_all(line, mark, fmt::format("{}\u2060", mark));
  return line;
}

// Shortens "-->" to "->", because parsers would mistake the line for a timing line.
std::string escape_srt(std::string_view line) {
  std::string result;
  for (const char character : line) {
    while (character == '>' && result.ends_with("--")) result.pop_back();
    result += character;
  }
  return defuse(result, "<{\\");
}

// The text never starts a line, so the marks of lists and quotes need no escape.
std::string escape_markdown(std::string_view line) {
  std::string result(line);
  for (const char mark : std::string_view("\\`*_[]<>&#~|$"))
    result = replace_all(result, mark, fmt::format("\\{}", mark));
  return result;
}

std::string escape_cell(std::string_view line, bool quoted) {
  const std::string cell = fmt::format("{}{}", line.find_first_of("=+-@") == 0 ? "'" : "", line);
  return quoted ? fmt::format("\"{}\"", replace_all(cell, '"', "\"\"")) : cell;
}

}  // namespace

std::string plain_line(std::string_view text) {
  const std::string line = replace_controls(text, [](unsigned) { return ' '; });
  const std::size_t first = line.find_first_not_of(' ');
  return first == std::string::npos ? std::string() : line.substr(first, line.find_last_not_of(' ') + 1 - first);
}

std::string escape_text(std::string_view line, OutputFormat format) {
  switch (format) {
    case OutputFormat::srt:
      return escape_srt(line);
    case OutputFormat::vtt:
      return replace_all(replace_all(replace_all(line, '&', "&amp;"), '<', "&lt;"), '>', "&gt;");
    case OutputFormat::lrc:
      return defuse(std::string(line), "[<");
    case OutputFormat::tsv:
      return escape_cell(line, line.starts_with('"'));
    case OutputFormat::csv:
      return escape_cell(line, true);
    case OutputFormat::json:
      return quote_for_json(line);
    case OutputFormat::rttm:  // Its fields are separated by spaces.
      return line.empty() ? "<NA>" : replace_all(line, ' ', "_");
    case OutputFormat::md:
      return escape_markdown(line);
    case OutputFormat::docx:
    case OutputFormat::html:
    case OutputFormat::txt:
      break;
  }
  return std::string(line);
}

std::string escape_json_controls(std::string_view json) {
  return replace_controls(json, [](unsigned code_point) { return fmt::format("\\u{:04x}", code_point); });
}

}  // namespace fluister
