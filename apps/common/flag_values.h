#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/device_options.h"
#include "fluister/transcribe_options.h"

// The values of flags. CLI11's own conversions take "" for 0, "010" for 8 and "nan" for a number.
namespace fluister::cli {

std::string any_text(const std::string& text);
std::string some_text(const std::string& text);
std::string lower_case(std::string text);  // Of ASCII letters.
std::vector<std::string_view> split(std::string_view text, char separator);

int parse_integer(std::string_view text);
int parse_index(std::string_view text);
// In seconds, from such as "90.5", "1:30.5" or "0:01:30".
double parse_time(std::string_view text);
// Starts and ends in turn. The last end may be left out.
std::vector<TimeRange> parse_clips(std::string_view text);
double parse_number(std::string_view text);
std::optional<double> parse_number_or_none(std::string_view text);
// In bytes, from such as "600M", "1.5GB" or "2GiB". Only a unit with an i counts in powers of 1024.
std::uint64_t parse_size(std::string_view text);

}  // namespace fluister::cli
