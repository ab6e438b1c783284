#include "file_contents.h"
#include "fluister/output.h"

namespace fluister::whisper_cpp {
namespace {

template <typename Format>
std::string join(std::string file, const Outcome& outcome, Format format) {
  for (const Entry& entry : outcome.entries) file += format(entry);
  return file;
}

}  // namespace

std::string format_txt(const Outcome& outcome) {
  return join("", outcome, [](const Entry& entry) { return plain_line(entry.speaker_label() + entry.text) + '\n'; });
}

std::string format_vtt(const Outcome& outcome) { return vtt_of(outcome.entries); }

std::string format_srt(const Outcome& outcome) { return srt_of(outcome.entries, outcome.settings.first_cue_offset); }

std::string format_csv(const Outcome& outcome) {
  return join(outcome.settings.diarize ? "start,end,speaker,text\n" : "start,end,text\n", outcome,
              [](const Entry& entry) {
                return fmt::format("{},{},{}{}\n", 10 * entry.start, 10 * entry.end,
                                   entry.speaker ? fmt::format("{},", *entry.speaker) : "",
                                   escape_text(entry.text, OutputFormat::csv));
              });
}

std::string format_lrc(const Outcome& outcome) {
  return join("[by:whisper.cpp]\n", outcome, [](const Entry& entry) {
    return fmt::format("[{:02}:{:02}.{:02}]{}{}\n", entry.start / 6000, entry.start / 100 % 60, entry.start % 100,
                       entry.speaker_label(), escape_text(entry.text, OutputFormat::lrc));
  });
}

std::string format_scores(const Outcome& outcome) {
  return join("", outcome, [](const Entry& entry) {
    std::string lines;
    for (const EntryToken& token : entry.tokens) lines += fmt::format("{}\t{:g}\n", token.text, token.probability);
    return lines;
  });
}

}  // namespace fluister::whisper_cpp
