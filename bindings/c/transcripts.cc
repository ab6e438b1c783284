#include "transcripts.h"

#include "fluister/output.h"

using namespace fluister;
using namespace fluister::c_api;

std::vector<fluister_word> c_api::view_words(const std::vector<TimedText>& source) {
  std::vector<fluister_word> words;
  words.reserve(source.size());
  for (const TimedText& word : source) words.push_back({word.text.c_str(), word.start, word.end, word.probability});
  return words;
}

SegmentView::SegmentView(const Segment& source) : words(view_words(source.words)) {
  segment = {.text = source.text.c_str(),
             .start = source.start,
             .end = source.end,
             .language = source.language.c_str(),
             .tokens = source.tokens.data(),
             .token_count = source.tokens.size(),
             .words = words.data(),
             .word_count = words.size(),
             .temperature = source.temperature,
             .average_log_probability = source.average_log_probability,
             .compression_ratio = source.compression_ratio,
             .no_speech_probability = source.no_speech_probability,
             .speaker_turn = source.speaker_turn,
             .speaker = source.speaker.c_str()};
}

fluister_transcript::fluister_transcript(Transcript finished)
    : transcript(std::move(finished)),
      summary{.text = transcript.text.c_str(),
              .language = transcript.language.c_str(),
              .duration = transcript.duration,
              .skipped = transcript.skipped,
              .encoded_on = transcript.placement.encode.c_str(),
              .decoded_on = transcript.placement.decode.c_str(),
              .segment_count = transcript.segments.size(),
              .doubt_count = transcript.doubts.size(),
              .incomplete = !transcript.is_complete()} {
  for (const Segment& segment : transcript.segments) segments.emplace_back(segment);
  for (const SpeakerTurn& turn : transcript.turns) turns.push_back({turn.start, turn.end, turn.speaker.c_str()});
  for (const Doubt& doubt : transcript.doubts) {
    doubts.push_back({doubt.start, doubt.end, reason_name(doubt.reason), doubt.left_out.c_str()});
  }
}

void fluister_transcript_free(fluister_transcript* transcript) { delete transcript; }

const fluister_summary* fluister_transcript_summary(const fluister_transcript* transcript) {
  return transcript != nullptr ? &transcript->summary : nullptr;
}

const fluister_segment* fluister_transcript_segment(const fluister_transcript* transcript, size_t index) {
  return transcript != nullptr && index < transcript->segments.size() ? &transcript->segments[index].segment : nullptr;
}

const fluister_doubt* fluister_transcript_doubt(const fluister_transcript* transcript, size_t index) {
  return transcript != nullptr && index < transcript->doubts.size() ? &transcript->doubts[index] : nullptr;
}

const fluister_turn* fluister_transcript_turn(const fluister_transcript* transcript, size_t index) {
  return transcript != nullptr && index < transcript->turns.size() ? &transcript->turns[index] : nullptr;
}

void fluister_subtitle_options_init(fluister_subtitle_options* options, size_t size) {
  const SubtitleOptions defaults;
  initialize(options, size,
             {.max_seconds = defaults.max_seconds,
              .max_line_width = defaults.max_line_width,
              .max_line_count = defaults.max_line_count,
              .min_seconds = defaults.min_seconds,
              .max_characters_per_second = defaults.max_characters_per_second,
              .min_gap = defaults.min_gap,
              .breaks_between_phrases = defaults.breaks_between_phrases});
}

namespace {

std::string formatted(const fluister_transcript* transcript, OutputFormat format,
                      const fluister_subtitle_options* options) {
  const fluister_subtitle_options given = complete(options, fluister_subtitle_options_init);
  const SubtitleOptions subtitles = {.max_line_width = given.max_line_width,
                                     .max_line_count = given.max_line_count,
                                     .max_words = given.max_words != 0 ? std::optional(given.max_words) : std::nullopt,
                                     .max_seconds = given.max_seconds,
                                     .highlight_words = given.highlight_words,
                                     .min_seconds = given.min_seconds,
                                     .max_characters_per_second = given.max_characters_per_second,
                                     .min_gap = given.min_gap,
                                     .breaks_between_phrases = given.breaks_between_phrases,
                                     .paragraphs = given.paragraphs};
  validate(subtitles);
  return format_transcript(required(transcript, "transcript")->transcript, format, subtitles);
}

}  // namespace

fluister_status fluister_transcript_parse(const char* json, fluister_transcript** transcript) {
  return produce(transcript,
                 [&] { return new fluister_transcript(parse_transcript(required(json, "json"), "The text")); });
}

fluister_status fluister_transcript_write(const fluister_transcript* transcript, const char* format,
                                          const fluister_subtitle_options* options, const char* path) {
  return attempt([&] {
    write_file(required(path, "path"), formatted(transcript, parse_output_format(required(format, "format")), options));
  });
}

fluister_status fluister_transcript_format(const fluister_transcript* transcript, const char* format,
                                           const fluister_subtitle_options* options, char** text) {
  return produce(text, [&] {
    const OutputFormat chosen = parse_output_format(required(format, "format"));
    if (chosen == OutputFormat::docx) refuse("A docx file is not text. Use fluister_transcript_write().");
    return copy_text(formatted(transcript, chosen, options));
  });
}
