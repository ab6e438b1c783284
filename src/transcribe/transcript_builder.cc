#include "transcribe/transcript_builder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "audio/mel_stream.h"
#include "base/errors.h"
#include "base/sorting.h"
#include "fluister/languages.h"
#include "text/trim.h"
#include "transcribe/lost_audio.h"

namespace fluister {
namespace {

// Appends `device` to names that are joined by '+', unless it is among them.
void add_name(std::string& names, const std::string& device) {
  if (('+' + names + '+').find('+' + device + '+') == std::string::npos) names += (names.empty() ? "" : "+") + device;
}

std::string longest_spoken_language(std::span<const Segment> segments) {
  std::map<std::string, double> seconds;
  for (const Segment& segment : segments) {
    if (!segment.text.empty() && !segment.language.empty()) seconds[segment.language] += segment.end - segment.start;
  }
  const auto longest = std::ranges::max_element(seconds, {}, [](const auto& entry) { return entry.second; });
  return longest == seconds.end() ? "" : longest->first;
}

}  // namespace

void TranscriptBuilder::add_placement(const Placement& placement) {
  add_name(transcript_.placement.encode, placement.encode);
  add_name(transcript_.placement.decode, placement.decode);
}

void TranscriptBuilder::add_output(WindowOutput output) {
  has_windows_ = true;
  for (Segment& segment : output.segments) {
    segment.id = static_cast<int>(transcript_.segments.size());
    if (options_.on_segment) options_.on_segment(segment);
    transcript_.segments.push_back(std::move(segment));
  }
  report_progress(output.position);
  text_after_end_ += output.text_after_end;
  transcript_.doubts.insert(transcript_.doubts.end(), output.doubts.begin(), output.doubts.end());
}

void TranscriptBuilder::report_progress(std::int64_t frame) {
  if (frame <= reported_frame_) return;
  reported_frame_ = frame;
  if (options_.on_progress) options_.on_progress(seconds_of_frames(frame));
}

void TranscriptBuilder::set_lengths(const WindowReader& reader) {
  transcript_.duration = static_cast<double>(reader.samples_read()) / kSampleRate;
  transcript_.skipped = seconds_of_frames(reader.skipped_frames());
  if (options_.clips.empty()) {
    if (!has_windows_ && options_.voice_detection) transcript_.skipped = transcript_.duration;
    return;
  }
  if (const double start = options_.clips.back().start; start > 0 && start >= transcript_.duration) {
    say(options_.on_warning, "The audio ends at {:.2f} s, so there is nothing from {:g} s on.", transcript_.duration,
        start);
  }
  transcript_.duration = std::min(transcript_.duration, options_.clips.back().end);
}

Transcript TranscriptBuilder::finish(const WindowReader& reader, std::span<const TimeRange> lost_spans) {
  if (!text_after_end_.empty()) {
    say(options_.on_warning, "Text that the model placed after the end of the audio is left out: {}",
        trim(text_after_end_));
  }
  set_lengths(reader);
  report_lost_audio(lost_spans, options_.clips, reader.skipped_spans(), transcript_);
  // An audio source warns of its losses only when it reaches its end.
  if (const std::vector<TimeRange> lost = transcript_.lost_spans(); !lost.empty() && !reader.has_read_all_audio()) {
    say(options_.on_warning, "The file is damaged: sound between {:.1f} and {:.1f} s cannot be read.",
        lost.front().start, lost.back().end);
  }
  sort_stably(transcript_.doubts, &Doubt::start);
  if (const auto other = std::ranges::find(transcript_.doubts, Doubt::Reason::other_language, &Doubt::reason);
      other != transcript_.doubts.end()) {
    say(options_.on_warning,
        "The speech at {:.0f} s seems to be in another language ({}), so its text may be wrong. If no language is "
        "given, each passage is written in its own.",
        other->start, language_name(find_language(other->language)));
  }
  transcript_.language = longest_spoken_language(transcript_.segments);
  return std::move(transcript_);
}

}  // namespace fluister
