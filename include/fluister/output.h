#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "fluister/export.h"
#include "fluister/transcript.h"

namespace fluister {

enum class OutputFormat { txt, srt, vtt, tsv, json, lrc, csv, rttm };

// A format's name is also the extension of its files.
FLUISTER_API OutputFormat parse_output_format(std::string_view name);
FLUISTER_API std::string_view output_format_name(OutputFormat format);

// Subtitle formats are cut into cues. Without TranscribeOptions::word_timestamps, times inside a segment are estimated.
constexpr bool is_subtitle_format(OutputFormat format) {
  return format == OutputFormat::srt || format == OutputFormat::vtt || format == OutputFormat::lrc;
}

// Limits on the size of a cue. A cue also ends at the end of a sentence, and at a pause.
struct SubtitleOptions {
  int max_line_width = 42;  // In code points. A longer word gets a line of its own.
  int max_line_count = 2;
  std::optional<int> max_words;
  double max_seconds = 7;
  bool highlight_words = false;  // Marks each word as it is spoken.
};

// Throws unless all limits are above zero.
FLUISTER_API void validate(const SubtitleOptions& options);

// Returns UTF-8 text in the layout that openai/whisper writes. JSON holds every segment unchanged. The other formats
// omit segments without text, and escape characters that a parser would treat as markup. RTTM holds only the speakers'
// turns, or the times of the segments if there are no turns.
FLUISTER_API std::string format_transcript(const Transcript& transcript, OutputFormat format,
                                           const SubtitleOptions& options = {});

// These two functions write `path` atomically, and replace any existing file. save_output() in output_files.h keeps a
// backup instead.
FLUISTER_API void write_transcript(const Transcript& transcript, OutputFormat format, const std::filesystem::path& path,
                                   const SubtitleOptions& options = {});
FLUISTER_API void write_file(const std::filesystem::path& path, std::string_view contents);

// "[00:00.000 --> 00:04.000] text" and a newline, or nothing for a segment without text.
FLUISTER_API std::string format_segment(const Segment& segment);

// Replaces each line break or other control character with a space, and trims spaces from both ends. The result is safe
// to print on a terminal.
FLUISTER_API std::string plain_line(std::string_view text);

// Escapes a result of plain_line() so that a parser of `format` reads it as plain text. For JSON, the result includes
// the quotes.
FLUISTER_API std::string escape_text(std::string_view line, OutputFormat format);

}  // namespace fluister
