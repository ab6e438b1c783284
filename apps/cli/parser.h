#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "help.h"

namespace CLI {
class App;
}

namespace fluister::cli {

using Words = std::vector<std::string>;

// Parses the flags of one command, which always include --help, --help-all, --version and --quiet. This wrapper
// confines CLI11, which is slow to compile, to one translation unit.
class Parser {
 public:
  Parser(std::string command, const Help& help, bool& quiet);
  ~Parser();

  // Starts a heading in --help-all for the flags that are added next.
  void start_group(std::string name) { group_ = std::move(name); }

  void add_switch(const std::string& names, const std::string& help, const std::function<void()>& action);

  // Adds a flag that takes exactly one value. `read` is called for each occurrence of the flag.
  void add(const std::string& names, const std::string& value_name, const std::string& help,
           const std::function<void(const std::string&)>& read);

  template <typename Target, typename Reader>
  void add(const std::string& names, const std::string& value_name, const std::string& help, Target& target,
           Reader read) {
    add(names, value_name, help, [&target, read](const std::string& text) { target = read(text); });
  }

  // Returns the text to print if --help, --help-all or --version was given.
  std::optional<std::string> parse(const Words& arguments);

  // Returns the arguments that are not flags. Throws if there is an unknown flag.
  Words operands() const;

  void expect_only_flags() const;

  // Returns the values of all given flags that take a FILE.
  const Words& named_files() const { return named_files_; }

  bool was_given(const std::string& flag) const;

  // Returns the given flags and their values, in an order that does not depend on their order on the command line.
  // Flags whose long names are in `ignored` are omitted.
  std::string given_flags(const Words& ignored) const;

  // Returns the name of the first given flag that belongs to `group`, if there is one.
  std::optional<std::string> first_given(std::string_view group) const;

  [[noreturn]] void reject(std::string_view cause) const;

 private:
  [[noreturn]] void reject_unknown_flag(const std::string& flag) const;

  std::unique_ptr<CLI::App> app_;
  std::string command_;
  Help help_;
  std::vector<FlagHelp> flags_;
  std::string group_ = "Options";
  Words named_files_;
};

// Returns ". Did you mean SUGGESTION?", to append to the cause of an error, or nothing if there is no suggestion.
std::string did_you_mean(const std::optional<std::string>& suggestion);

}  // namespace fluister::cli
