#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

namespace fluister::cli {

using Words = std::vector<std::string>;

// The flags of one command, with --help, --version and --quiet. Keeps CLI11 in one translation unit.
class Parser {
 public:
  Parser(std::string command, std::string usage, bool& quiet);
  ~Parser();

  // A heading in the help, for the flags that follow.
  void start_group(std::string name) { group_ = std::move(name); }

  void add_switch(const std::string& names, const std::string& help, const std::function<void()>& action);

  // The flag takes exactly one word. `read` is called each time that it is given.
  void add(const std::string& names, const std::string& value_name, const std::string& help,
           const std::function<void(const std::string&)>& read);

  template <typename Target, typename Reader>
  void add(const std::string& names, const std::string& value_name, const std::string& help, Target& target,
           Reader read) {
    add(names, value_name, help, [&target, read](const std::string& text) { target = read(text); });
  }

  // Returns the text that --help or --version asks for, if one was given.
  std::optional<std::string> parse(const Words& arguments);

  // The arguments that are not flags. Throws for an unknown flag.
  Words operands() const;

  void expect_only_flags() const;

  // The values of the flags that take a FILE.
  const Words& named_files() const { return named_files_; }

  bool was_given(const std::string& flag) const;

  // The flags that were given and their values, in an order that does not depend on the command line's. It leaves out
  // the flags whose long names are in `ignored`.
  std::string given_flags(const Words& ignored) const;

  // The name of a flag in `group` that was given, if any was.
  std::optional<std::string> first_given(std::string_view group) const;

  [[noreturn]] void reject(std::string_view cause) const;

 private:
  std::unique_ptr<CLI::App> app_;
  std::string command_;
  std::string usage_;
  std::string group_ = "Options";
  Words named_files_;
};

}  // namespace fluister::cli
