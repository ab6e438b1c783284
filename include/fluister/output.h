#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fluister/export.h"
#include "fluister/transcript.h"

namespace fluister {

enum class OutputFormat { txt, srt, vtt, tsv, json, lrc, csv, rttm, md, docx, html };

// A format's name is also the extension of its files.
FLUISTER_API OutputFormat parse_output_format(std::string_view name);
FLUISTER_API std::string_view output_format_name(OutputFormat format);

// Subtitle formats are cut into cues. Without TranscribeOptions::word_timestamps, times inside a segment are estimated.
constexpr bool is_subtitle_format(OutputFormat format) {
  return format == OutputFormat::srt || format == OutputFormat::vtt || format == OutputFormat::lrc;
}

// How text is cut into cues, and how long they are shown. The defaults follow broadcast norms.
struct SubtitleOptions {
  int max_line_width = 42;  // In code points. A longer word gets a line of its own.
  int max_line_count = 2;
  std::optional<int> max_words;
  double max_seconds = 7;
  bool highlight_words = false;  // Marks each word as it is spoken.
  // A cue that would be shorter than this, or too fast to read, is shown longer where there is room. 0 turns either
  // off.
  double min_seconds = 5.0 / 6;
  double max_characters_per_second = 20;
  double min_gap = 2.0 / 24;  // The seconds between two cues.
  bool breaks_between_phrases = true;
  bool paragraphs = false;  // Not for subtitles: makes txt a document, with a title and paragraphs.
};

// Throws for a limit that is out of range.
FLUISTER_API void validate(const SubtitleOptions& options);

// Returns UTF-8 text, or for docx the bytes of the file. The formats that openai/whisper has are in its layout. JSON
// holds every segment unchanged. The other formats omit segments without text, and escape characters that a parser
// would treat as markup. RTTM holds only the speakers' turns, or the times of the segments if there are no turns.
FLUISTER_API std::string format_transcript(const Transcript& transcript, OutputFormat format,
                                           const SubtitleOptions& options = {});

// Reads a transcript in fluister's JSON format or in openai/whisper's. Messages call it `name`. If a segment's text and
// its words disagree, the text is kept and the changed words are timed anew.
FLUISTER_API Transcript parse_transcript(std::string_view json, std::string_view name,
                                         const std::function<void(std::string_view)>& on_warning = {});

// Sets Segment::starts_paragraph wherever a document would start one, unless some segment has it already.
FLUISTER_API void mark_paragraphs(Transcript& transcript);

// Renames the speakers in order of appearance. Without speakers, it names the channels or tracks. An empty name changes
// nothing. Throws if the transcript has nothing to name.
FLUISTER_API void rename_speakers(Transcript& transcript, const std::vector<std::string>& names);

// Returns a zip file with these names and contents. The same files always give the same bytes.
FLUISTER_API std::string zip_files(const std::vector<std::pair<std::string, std::string>>& files);

// These two functions write `path` atomically, and replace any existing file. save_output() in output_files.h keeps a
// backup instead.
FLUISTER_API void write_transcript(const Transcript& transcript, OutputFormat format, const std::filesystem::path& path,
                                   const SubtitleOptions& options = {});
FLUISTER_API void write_file(const std::filesystem::path& path, std::string_view contents);

// Copies a file of any size in the same way. The copy is on disk when this function returns.
FLUISTER_API void copy_file_durably(const std::filesystem::path& source, const std::filesystem::path& path);

// "[00:00.000 --> 00:04.000] text" and a newline, or nothing for a segment without text.
FLUISTER_API std::string format_segment(const Segment& segment);

// Replaces each line break or other control character with a space, and trims spaces from both ends. The result is safe
// to print on a terminal.
FLUISTER_API std::string plain_line(std::string_view text);

// Escapes a result of plain_line() so that a parser of `format` reads it as plain text. It does not change text for
// docx or HTML, which an XML library escapes. For JSON, the result includes the quotes.
FLUISTER_API std::string escape_text(std::string_view line, OutputFormat format);

}  // namespace fluister
