#include "parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iterator>
#include <utility>

#include "failure.h"
#include "suggestions.h"

namespace fluister::cli {
namespace {

// Splits "--prompt=" into the flag and an empty value. CLI11 would otherwise use the next argument as the value.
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

Parser::Parser(std::string command, const Help& help, bool& quiet)
    : app_(std::make_unique<CLI::App>()), command_(std::move(command)), help_(help) {
  // Operands are collected as extras, because CLI11 would split a positional file name such as "[a,b]".
  app_->allow_extras();
  app_->set_help_flag("-h,--help");
  app_->set_help_all_flag("--help-all");
  app_->set_version_flag("--version", "fluister " FLUISTER_VERSION);
  flags_ = {{group_, "-h,--help", "", "Show examples and the common flags"},
            {group_, "--help-all", "", "Show every flag"},
            {group_, "--version", "", "Show the version"}};
  add_switch("-q,--quiet", "Show no progress or notes, only warnings and errors", [&quiet] { quiet = true; });
}

Parser::~Parser() = default;

void Parser::add_switch(const std::string& names, const std::string& help, const std::function<void()>& action) {
  flags_.push_back({group_, names, "", help});
  app_->add_flag_callback(names, action, help)->group(group_);
}

void Parser::add(const std::string& names, const std::string& value_name, const std::string& help,
                 const std::function<void(const std::string&)>& read) {
  flags_.push_back({group_, names, value_name, help});
  const auto read_each = [this, read, value_name, name = long_names(flags_.back()).front()](const Words& values) {
    if (value_name == "FILE") named_files_.insert(named_files_.end(), values.begin(), values.end());
    try {
      for (const std::string& value : values) read(value);
    } catch (const Error& error) {
      fail_usage("{}: {}", name, error.what());
    }
    return true;
  };
  CLI::Option* option = app_->add_option(names, CLI::callback_t(read_each), help);
  option->take_all()->type_name(value_name)->group(group_);
}

std::optional<std::string> Parser::parse(const Words& arguments) {
  Words reversed = separate_empty_values(arguments);
  std::reverse(reversed.begin(), reversed.end());
  try {
    app_->parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return format_short_help(command_, help_, flags_);
  } catch (const CLI::CallForAllHelp&) {
    return format_full_help(help_, flags_);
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
  if (unknown != mark) reject_unknown_flag(*unknown);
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

void Parser::reject(std::string_view cause) const {
  fail_usage("{}{} See '{} --help'.", cause, cause.ends_with('?') ? "" : ".", command_);
}

void Parser::reject_unknown_flag(const std::string& flag) const {
  Words names;
  for (const FlagHelp& known : flags_) std::ranges::move(long_names(known), std::back_inserter(names));
  const std::string suggestion = did_you_mean(nearest_flag(flag, names));
  fail_usage("Unknown flag {}{} See '{} --help-all'.", flag, suggestion.empty() ? "." : suggestion, command_);
}

std::string did_you_mean(const std::optional<std::string>& suggestion) {
  return suggestion ? fmt::format(". Did you mean {}?", *suggestion) : "";
}

}  // namespace fluister::cli
