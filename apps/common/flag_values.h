#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/device_options.h"
#include "fluister/output.h"
#include "fluister/transcribe_options.h"

// Parsers for the values of flags. CLI11's own conversions read "" as 0 and "010" as 8, and accept "nan" as a number.
namespace fluister::cli {

std::string any_text(const std::string& text);
std::string some_text(const std::string& text);
std::string lower_case(std::string text);  // Changes only ASCII letters.
std::vector<std::string_view> split(std::string_view text, char separator);

// The format that the extension of `path` names. Throws if it names none.
OutputFormat format_of(const std::filesystem::path& path);

int parse_integer(std::string_view text);
int parse_index(std::string_view text);
// Parses a time such as "90.5", "1:30.5" or "0:01:30", and returns seconds.
double parse_time(std::string_view text);
// Parses a comma-separated list of alternating start and end times. The last end may be omitted.
std::vector<TimeRange> parse_clips(std::string_view text);
double parse_number(std::string_view text);
std::optional<double> parse_number_or_none(std::string_view text);
// Parses a size such as "600M", "1.5GB" or "2GiB", and returns bytes. Only a unit with an "i" is a power of 1024.
std::uint64_t parse_size(std::string_view text);

}  // namespace fluister::cli
