#include "parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "failure.h"

namespace fluister::cli {
namespace {

// CLI11 would take the word after "--prompt=" for its value.
Words separate_empty_values(const Words& arguments) {
  Words words;
  bool flags_ended = false;
  for (const std::string& argument : arguments) {
    flags_ended = flags_ended || argument == "--";
    const bool empty_value = !flags_ended && argument.starts_with("--") && argument.find('=') == argument.size() - 1;
    words.push_back(argument.substr(0, argument.size() - (empty_value ? 1 : 0)));
    if (empty_value) words.emplace_back();
  }
  return words;
}

}  // namespace

Parser::Parser(std::string command, std::string usage, bool& quiet)
    : app_(std::make_unique<CLI::App>()), command_(std::move(command)), usage_(std::move(usage)) {
  // Operands are collected as extras, because CLI11 would split a positional file name such as "[a,b]".
  app_->allow_extras();
  app_->set_help_flag("-h,--help", "Show this help");
  app_->set_version_flag("--version", "fluister " FLUISTER_VERSION, "Show the version");
  add_switch("-q,--quiet", "Keep the banner and progress off standard error", [&quiet] { quiet = true; });
}

Parser::~Parser() = default;

void Parser::add_switch(const std::string& names, const std::string& help, const std::function<void()>& action) {
  app_->add_flag_callback(names, action, help)->group(group_);
}

void Parser::add(const std::string& names, const std::string& value_name, const std::string& help,
                 const std::function<void(const std::string&)>& read) {
  const auto read_each = [this, read, value_name, long_names = names.substr(names.find("--"))](const Words& values) {
    if (value_name == "FILE") named_files_.insert(named_files_.end(), values.begin(), values.end());
    try {
      for (const std::string& value : values) read(value);
    } catch (const Error& error) {
      fail_usage("{}: {}", long_names.substr(0, long_names.find(',')), error.what());
    }
    return true;
  };
  CLI::Option* option = app_->add_option(names, CLI::callback_t(read_each), help);
  option->take_all()->type_name(value_name)->option_text(value_name)->group(group_);
}

std::optional<std::string> Parser::parse(const Words& arguments) {
  Words reversed = separate_empty_values(arguments);
  std::reverse(reversed.begin(), reversed.end());
  try {
    app_->parse(reversed);
  } catch (const CLI::CallForHelp&) {
    CLI::Formatter formatter;
    formatter.column_width(36);
    return usage_ + formatter.make_groups(app_.get(), CLI::AppFormatMode::Normal);
  } catch (const CLI::CallForVersion& version) {
    return fmt::format("{}\n", version.what());
  } catch (const CLI::ParseError& error) {
    reject(error.what());
  }
  return std::nullopt;
}

Words Parser::operands() const {
  Words words = app_->remaining();
  const auto mark = std::find(words.begin(), words.end(), "--");
  const auto unknown = std::find_if(words.begin(), mark, [](auto& word) { return word.size() > 1 && word[0] == '-'; });
  if (unknown != mark) reject(fmt::format("Unknown flag {}", *unknown));
  if (mark != words.end()) words.erase(mark);
  return words;
}

void Parser::expect_only_flags() const {
  if (const Words words = operands(); !words.empty())
    reject(fmt::format("Expected only flags, but found '{}'", words.front()));
}

bool Parser::was_given(const std::string& flag) const { return app_->count(flag) > 0; }

std::string Parser::given_flags(const Words& ignored) const {
  std::string text;
  for (const CLI::Option* option : std::as_const(*app_).get_options()) {
    if (option->count() == 0 || std::count(ignored.begin(), ignored.end(), option->get_name()) > 0) continue;
    text += option->get_name() + '\n';
    for (const std::string& value : option->results()) text += value + '\n';
  }
  return text;
}

std::optional<std::string> Parser::first_given(std::string_view group) const {
  for (const CLI::Option* option : app_->parse_order()) {
    if (option->get_group() == group) return option->get_name();
  }
  return std::nullopt;
}

void Parser::reject(std::string_view cause) const { fail_usage("{}. See '{} --help'.", cause, command_); }

}  // namespace fluister::cli
