#pragma once

#include <cstdint>
#include <string>

#include "fluister/output.h"

namespace fluister {

// `format` is a subtitle format.
std::string format_subtitles(const Transcript& transcript, OutputFormat format, const SubtitleOptions& options);

// SubRip's 00:01:02,345, or else WebVTT's 01:02.345, which has hours only when it needs them. From milliseconds.
std::string time_range(std::int64_t start, std::int64_t end, OutputFormat format);

}  // namespace fluister
