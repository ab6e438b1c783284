#include "help.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "flag_values.h"

namespace fluister::cli {
namespace {

constexpr std::size_t kMaxLineWidth = 100;
constexpr std::size_t kShortHelpIndent = 27;
constexpr std::size_t kFullHelpIndent = 32;

// The description starts at column `indent`, on a line of its own if the names reach that far.
std::string format_flag(const FlagHelp& flag, std::size_t indent) {
  std::string text;
  std::string line = fmt::format("  {}", fmt::join(split(flag.names, ','), ", "));
  if (!flag.value_name.empty()) line += ' ' + flag.value_name;
  const auto end_line = [&] {
    text += line + '\n';
    line.clear();
  };
  if (line.size() + 2 > indent) end_line();
  for (const std::string_view word : split(flag.description, ' ')) {
    if (line.size() + 1 + word.size() > kMaxLineWidth) end_line();
    line.resize(std::max(line.size() + 1, indent), ' ');
    line += word;
  }
  end_line();
  return text;
}

}  // namespace

std::vector<std::string> long_names(const FlagHelp& flag) {
  std::vector<std::string> names;
  for (const std::string_view name : split(flag.names, ',')) {
    if (name.starts_with("--")) names.emplace_back(name);
  }
  return names;
}

std::string format_short_help(std::string_view command, const Help& help, const std::vector<FlagHelp>& flags) {
  std::string text = fmt::format("{}\nExamples:\n{}\nCommon flags, with [defaults]:\n", help.usage, help.examples);
  for (const std::string_view name : split(help.common_flags, ' ')) {
    for (const FlagHelp& flag : flags) {
      if (long_names(flag).front() == name) text += format_flag(flag, kShortHelpIndent);
    }
  }
  return text + fmt::format("\nRun '{} --help-all' for every flag, or 'fluister help' for all commands.\n", command);
}

std::string format_full_help(const Help& help, const std::vector<FlagHelp>& flags) {
  std::string text = fmt::format("{}\nExamples:\n{}", help.usage, help.examples);
  std::string_view group;
  for (const FlagHelp& flag : flags) {
    if (flag.group != group) text += fmt::format("\n{}:\n", flag.group);
    group = flag.group;
    text += format_flag(flag, kFullHelpIndent);
  }
  return text;
}

}  // namespace fluister::cli
