#include "output/paragraphs.h"

#include <fmt/core.h>

#include <algorithm>

#include "output/cues.h"
#include "text/words.h"

namespace fluister {
namespace {

// The pause that ends a paragraph shrinks from the first value to zero as the paragraph grows to the second.
constexpr double kParagraphPause = 2.5;
constexpr double kUsualParagraphSeconds = 50;
// These end a paragraph even within a sentence.
constexpr double kMaxPauseInParagraph = 5;
constexpr double kMaxParagraphSeconds = 90;

bool ends_paragraph(const Segment& last, const Segment& next, double start) {
  const double pause = next.start - last.end;
  const double length = last.end - start;
  if (last.speaker_turn || pause >= kMaxPauseInParagraph || length >= kMaxParagraphSeconds) return true;
  return ends_sentence(plain_line(last.text)) && pause >= kParagraphPause * (1 - length / kUsualParagraphSeconds);
}

// Whether each segment starts a paragraph. Only a segment with text does.
std::vector<bool> paragraph_starts(const std::vector<Segment>& segments) {
  const bool is_marked = std::ranges::any_of(segments, &Segment::starts_paragraph);
  std::vector<bool> starts;
  const Segment* last = nullptr;
  double start = 0;
  bool is_due = false;
  for (const Segment& segment : segments) {
    is_due = is_due || segment.starts_paragraph;
    starts.push_back(false);
    if (plain_line(segment.text).empty()) continue;
    if (is_due || last == nullptr || source_name(*last) != source_name(segment) ||
        (!is_marked && ends_paragraph(*last, segment, start))) {
      starts.back() = true;
      start = segment.start;
    }
    is_due = false;
    last = &segment;
  }
  return starts;
}

std::string clock_time(double seconds) {
  const std::int64_t whole = milliseconds(seconds) / 1000;
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

std::vector<Paragraph> make_paragraphs(const Transcript& transcript) {
  const std::vector<bool> starts = paragraph_starts(transcript.segments);
  std::vector<Paragraph> paragraphs;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const Segment& segment = transcript.segments[i];
    const std::string line = plain_line(segment.text);
    if (starts[i]) paragraphs.push_back({clock_time(segment.start), source_name(segment)});
    if (line.empty()) continue;
    std::string& text = paragraphs.back().text;
    const bool is_spaced = !segment.text.starts_with(line) || lacks_space_between(text, line);
    text += (!text.empty() && is_spaced ? " " : "") + line;
  }
  return paragraphs;
}

void mark_paragraphs(Transcript& transcript) {
  if (std::ranges::any_of(transcript.segments, &Segment::starts_paragraph)) return;
  const std::vector<bool> starts = paragraph_starts(transcript.segments);
  for (std::size_t i = 0; i < starts.size(); ++i) transcript.segments[i].starts_paragraph = starts[i];
}

}  // namespace fluister
