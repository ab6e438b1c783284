#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "fluister/export.h"
#include "fluister/transcript.h"

namespace fluister {

enum class OutputFormat { txt, srt, vtt, tsv, json, lrc, csv };

// A format's name is also the extension of its files.
FLUISTER_API OutputFormat parse_output_format(std::string_view name);
FLUISTER_API std::string_view output_format_name(OutputFormat format);

// These are cut into cues. Without TranscribeOptions::word_timestamps, times inside a segment are only estimated.
constexpr bool is_subtitle_format(OutputFormat format) {
  return format == OutputFormat::srt || format == OutputFormat::vtt || format == OutputFormat::lrc;
}

// A cue also ends with its sentence, and at a pause.
struct SubtitleOptions {
  int max_line_width = 42;  // In code points. A longer word gets a line of its own.
  int max_line_count = 2;
  std::optional<int> max_words;
  double max_seconds = 7;
  bool highlight_words = false;  // Marks each word as it is spoken.
};

// Throws unless all limits are above zero.
FLUISTER_API void validate(const SubtitleOptions& options);

// UTF-8, shaped as openai/whisper writes it. JSON holds every segment as it is. The other formats leave out
// segments without text, and escape what their readers would take for markup.
FLUISTER_API std::string format_transcript(const Transcript& transcript, OutputFormat format,
                                           const SubtitleOptions& options = {});

// `path` appears whole or not at all. These replace any file that is there; output_files.h has a way that does not.
FLUISTER_API void write_transcript(const Transcript& transcript, OutputFormat format, const std::filesystem::path& path,
                                   const SubtitleOptions& options = {});
FLUISTER_API void write_file(const std::filesystem::path& path, std::string_view contents);

// "[00:00.000 --> 00:04.000] text" and a newline, or nothing for a segment without text.
FLUISTER_API std::string format_segment(const Segment& segment);

// `text` with a space for each line break or other control character, and none at its ends. Safe on a terminal.
FLUISTER_API std::string plain_line(std::string_view text);

// A plain_line() as `format` holds it, so that its readers take it for nothing but text. JSON's has its quotes.
FLUISTER_API std::string escape_text(std::string_view line, OutputFormat format);

}  // namespace fluister
