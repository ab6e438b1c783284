#pragma once

#include <string>
#include <string_view>
#include <vector>

// Lays out the text of --help and --help-all. The shell completions read the flags from the latter: they rely on each
// flag's line starting with spaces and a dash.
namespace fluister::cli {

struct Help {
  std::string_view usage;     // The synopsis and what the command does.
  std::string_view examples;  // Indented lines.
  // The long names of the flags that --help shows, in that order and separated by spaces. They must fit on one screen.
  std::string_view common_flags;
};

struct FlagHelp {
  std::string group;
  std::string names;       // Separated by commas, the short name first.
  std::string value_name;  // Empty for a switch.
  std::string description;
};

// Returns the names of `flag` that start with two dashes.
std::vector<std::string> long_names(const FlagHelp& flag);

std::string format_short_help(std::string_view command, const Help& help, const std::vector<FlagHelp>& flags);
std::string format_full_help(const Help& help, const std::vector<FlagHelp>& flags);

}  // namespace fluister::cli
