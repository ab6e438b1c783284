#include "flag_values.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "failure.h"

namespace fluister::cli {
namespace {

template <typename Number>
Number parse(std::string_view text, std::string_view expected) {
  Number value = 0;
  const char* end = text.data() + text.size();
  const auto result = [&] {
    if constexpr (std::is_integral_v<Number>) {
      return std::from_chars(text.data(), end, value);
    } else {
      return fast_float::from_chars(text.data(), end, value);
    }
  }();
  if (result.ec == std::errc::result_out_of_range) fail_usage("{} is out of range.", text);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) {
    fail_usage("'{}' is not {}.", text, expected);
  }
  return value;
}

std::optional<double> bytes_in_unit(std::string unit) {
  unit = lower_case(unit);
  int power = 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    ++power;
    if (unit == prefix || unit == prefix + "b") return std::pow(1000, power);
    if (unit == prefix + "i" || unit == prefix + "ib") return std::pow(1024, power);
  }
  return std::nullopt;
}

}  // namespace

std::string any_text(const std::string& text) { return text; }

std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  return text;
}

std::string some_text(const std::string& text) {
  if (text.empty()) fail_usage("The value is empty.");
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find(separator, start);
    parts.push_back(text.substr(start, end - start));
  }
  return parts;
}

OutputFormat format_of(const std::filesystem::path& path) {
  return parse_output_format(lower_case(path.extension().string().substr(path.has_extension() ? 1 : 0)));
}

int parse_integer(std::string_view text) { return parse<int>(text, "a whole number"); }

int parse_index(std::string_view text) {
  const int index = parse_integer(text);
  if (index < 0) fail_usage("{} is out of range. Count from 0.", text);
  return index;
}

double parse_time(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() > 3 || text.find('-') != std::string_view::npos)
    fail_usage("'{}' is not a time such as 90.5 or 1:30.", text);
  double seconds = 0;
  for (const std::string_view part : parts) seconds = 60 * seconds + parse<double>(part, "a time such as 90.5 or 1:30");
  return seconds;
}

std::vector<TimeRange> parse_clips(std::string_view text) {
  const std::vector<std::string_view> times = split(text, ',');
  std::vector<TimeRange> clips;
  for (std::size_t i = 0; i < times.size(); i += 2) {
    clips.push_back({parse_time(times[i]), i + 1 < times.size() ? parse_time(times[i + 1]) : HUGE_VAL});
  }
  return clips;
}

double parse_number(std::string_view text) { return parse<double>(text, "a number such as 0.5"); }

std::optional<double> parse_number_or_none(std::string_view text) {
  if (text == "none" || text == "None") return std::nullopt;
  return parse<double>(text, "a number such as 0.5, or none");
}

std::uint64_t parse_size(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, number, fast_float::chars_format::fixed);
  const char* unit_start = std::find_if(result.ptr, end, [](char c) { return c != ' '; });
  const std::optional<double> unit = bytes_in_unit({unit_start, end});
  if (result.ec != std::errc() || !unit || !std::isfinite(number)) {
    fail_usage("'{}' is not a size with a unit, such as 600M, 1.5G or 2GiB.", text);
  }
  const double bytes = std::round(number * *unit);
  if (bytes < 1 || bytes > 1e18) fail_usage("{} is out of range. Use a size such as 600M.", text);
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace fluister::cli
