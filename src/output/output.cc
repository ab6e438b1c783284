#include "fluister/output.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.h"
#include "base/files.h"
#include "output/cues.h"
#include "output/documents.h"
#include "output/json_writer.h"
#include "output/subtitles.h"

namespace fluister {
namespace {

// In the order of OutputFormat.
constexpr auto kFormatNames =
    std::to_array<std::string_view>({"txt", "srt", "vtt", "tsv", "json", "lrc", "csv", "rttm", "md", "docx", "html"});

std::string format_txt(const Transcript& transcript) {
  std::string file;
  for (const Segment& segment : transcript.segments) {
    const std::string line = plain_line(segment.text);
    if (!line.empty()) file += source_label(source_name(segment)) + line + '\n';
  }
  return file;
}

std::string format_table(const Transcript& transcript, OutputFormat format) {
  const char separator = format == OutputFormat::tsv ? '\t' : ',';
  const bool has_tracks = !transcript.segments.empty() && transcript.segments.front().track;
  const bool has_channels = !transcript.segments.empty() && transcript.segments.front().channel;
  const bool has_speakers =
      std::ranges::any_of(transcript.segments, [](const Segment& each) { return !each.speaker.empty(); });
  const auto row = [&](const auto& start, const auto& end, const auto& track, const auto& channel,
                       std::string_view speaker, std::string_view text) {
    const auto cell = [&](bool is_shown, const auto& value) {
      return is_shown ? fmt::format("{}{}", value, separator) : "";
    };
    return fmt::format("{1}{0}{2}{0}{3}{4}{5}{6}\n", separator, start, end, cell(has_tracks, track),
                       cell(has_channels, channel), cell(has_speakers, speaker), text);
  };
  std::string file = row("start", "end", "track", "channel", "speaker", "text");
  for (const Segment& segment : transcript.segments) {
    const std::string line = plain_line(segment.text);
    if (line.empty()) continue;
    file +=
        row(milliseconds(segment.start), milliseconds(segment.end), segment.track.value_or(0),
            segment.channel.value_or(0), escape_text(plain_line(segment.speaker), format), escape_text(line, format));
  }
  return file;
}

std::string format_rttm(const Transcript& transcript) {
  std::vector<SpeakerTurn> turns = transcript.turns;
  for (const Segment& segment : transcript.segments) {
    if (transcript.turns.empty() && !plain_line(segment.text).empty())
      turns.push_back({segment.start, segment.end, source_name(segment)});
  }
  const auto field = [](std::string_view text) { return escape_text(plain_line(text), OutputFormat::rttm); };
  std::string file;
  for (const auto& [start, end, speaker] : turns) {
    file += fmt::format("SPEAKER {} 1 {:.3f} {:.3f} <NA> <NA> {} <NA> <NA>\n", field(transcript.recording), start,
                        end - start, field(speaker));
  }
  return file;
}

}  // namespace

OutputFormat parse_output_format(std::string_view name) {
  const auto found = std::find(kFormatNames.begin(), kFormatNames.end(), name);
  if (found == kFormatNames.end()) {
    fail(ErrorKind::invalid_argument, "Unknown output format '{}'. Choose from: {}.", plain_line(name),
         fmt::join(kFormatNames, ", "));
  }
  return static_cast<OutputFormat>(found - kFormatNames.begin());
}

std::string_view output_format_name(OutputFormat format) { return kFormatNames[static_cast<std::size_t>(format)]; }

void validate(const SubtitleOptions& options) {
  const auto expect_positive = [](const char* name, double limit) {
    if (!(limit > 0)) fail(ErrorKind::invalid_argument, "The limit on {} is {}; it must be above 0.", name, limit);
  };
  expect_positive("the width of a line", options.max_line_width);
  expect_positive("the lines of a cue", options.max_line_count);
  expect_positive("the words of a cue", options.max_words.value_or(1));
  expect_positive("the seconds of a cue", options.max_seconds);
  for (const auto& [name, limit] : {std::pair{"shortest duration of a cue", options.min_seconds},
                                    {"reading speed", options.max_characters_per_second},
                                    {"gap between cues", options.min_gap}}) {
    if (std::isnan(limit) || limit < 0 || limit > 1000)
      fail(ErrorKind::invalid_argument, "The {} is {}; it must be from 0 to 1000.", name, limit);
  }
}

std::string format_transcript(const Transcript& transcript, OutputFormat format, const SubtitleOptions& options) {
  switch (format) {
    case OutputFormat::txt:
      return options.paragraphs ? format_document(transcript, format) : format_txt(transcript);
    case OutputFormat::md:
    case OutputFormat::docx:
    case OutputFormat::html:
      return format_document(transcript, format);
    case OutputFormat::srt:
    case OutputFormat::vtt:
    case OutputFormat::lrc:
      validate(options);
      return format_subtitles(transcript, format, options);
    case OutputFormat::tsv:
    case OutputFormat::csv:
      return format_table(transcript, format);
    case OutputFormat::rttm:
      return format_rttm(transcript);
    case OutputFormat::json:
      return format_json(transcript);
  }
  fail(ErrorKind::invalid_argument, "Unknown output format {}.", static_cast<int>(format));
}

void write_transcript(const Transcript& transcript, OutputFormat format, const std::filesystem::path& path,
                      const SubtitleOptions& options) {
  write_file(path, format_transcript(transcript, format, options));
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  AtomicFile file(path);
  file.write(contents);
  file.commit();
}

void copy_file_durably(const std::filesystem::path& source, const std::filesystem::path& path) {
  const InputFile input(source);
  AtomicFile file(path);
  std::vector<std::byte> bytes;
  for (std::uint64_t offset = 0; offset < input.size(); offset += bytes.size()) {
    bytes.resize(std::min<std::uint64_t>(input.size() - offset, 1 << 20));
    input.read(offset, bytes);
    file.write(bytes);
  }
  file.commit();
}

std::string format_segment(const Segment& segment) {
  const std::string line = plain_line(segment.text);
  if (line.empty()) return {};
  return fmt::format("[{}] {}{}\n",
                     time_range(milliseconds(segment.start), milliseconds(segment.end), OutputFormat::vtt),
                     source_label(source_name(segment)), line);
}

}  // namespace fluister
