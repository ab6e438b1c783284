#pragma once

#include <deque>
#include <vector>

#include "boundary.h"

namespace fluister::c_api {

TranscribeOptions transcribe_options_of(const fluister_transcribe_options& given);

// The result of view_words() and a SegmentView both point into `source`, which must outlive them.
std::vector<fluister_word> view_words(const std::vector<TimedText>& source);
struct SegmentView {
  explicit SegmentView(const Segment& source);
  SegmentView(const SegmentView&) = delete;
  SegmentView& operator=(const SegmentView&) = delete;

  std::vector<fluister_word> words;
  fluister_segment segment;
};

}  // namespace fluister::c_api

struct fluister_transcript {
  explicit fluister_transcript(fluister::Transcript finished);

  const fluister::Transcript transcript;
  fluister_summary summary;
  std::deque<fluister::c_api::SegmentView> segments;
  std::vector<fluister_doubt> doubts;
  std::vector<fluister_turn> turns;
};
