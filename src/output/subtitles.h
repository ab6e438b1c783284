#pragma once

#include <cstdint>
#include <string>

#include "fluister/output.h"

namespace fluister {

// `format` is a subtitle format.
std::string format_subtitles(const Transcript& transcript, OutputFormat format, const SubtitleOptions& options);

// Formats two times in milliseconds as SubRip does (00:01:02,345), or else as WebVTT does (01:02.345, with hours only
// when needed).
std::string time_range(std::int64_t start, std::int64_t end, OutputFormat format);

}  // namespace fluister
