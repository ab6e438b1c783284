#include "whisper/language/phrases.h"

#include <algorithm>

#include "base/sorting.h"
#include "whisper/search/timed_spans.h"

namespace fluister {
namespace {

// These are in frames. A shorter phrase says too little about its language.
constexpr int kMinPhraseFrames = 120;
constexpr int kMaxPhraseFrames = 500;
constexpr int kMinSpeechToSample = 50;

constexpr int kOwnRows = 96;
// Attention heads that find nothing of interest rest on the padding. Without it, they would distort the result.
constexpr int kPaddingRows = 32;

}  // namespace

std::vector<Phrase> cut_into_phrases(std::span<const float> speech) {
  std::vector<FrameRange> pauses = find_gaps_in_speech(speech);
  sort_stably(pauses, [](FrameRange pause) { return -pause.size(); });
  std::vector<int> cuts = {0, static_cast<int>(speech.size())};
  // The remaining cuts are left for long phrases without a pause.
  const auto cuts_at_pauses = static_cast<std::size_t>(kMaxPhrases - 2);
  for (const FrameRange pause : pauses) {
    const int middle = (pause.begin + pause.end) / 2;
    const auto next = std::ranges::upper_bound(cuts, middle);
    if (cuts.size() < cuts_at_pauses && std::min(middle - next[-1], *next - middle) >= kMinPhraseFrames)
      cuts.insert(next, middle);
  }
  while (std::ssize(cuts) <= kMaxPhrases) {
    auto longest = cuts.begin();
    for (auto cut = cuts.begin(); cut + 1 != cuts.end(); ++cut) {
      if (cut[1] - cut[0] > longest[1] - longest[0]) longest = cut;
    }
    if (longest[1] - longest[0] <= kMaxPhraseFrames) break;
    cuts.insert(longest + 1, longest[0] + find_middle(speech.subspan(longest[0], longest[1] - longest[0])));
  }
  std::vector<Phrase> phrases;
  for (std::size_t i = 1; i < cuts.size(); ++i) phrases.push_back({{cuts[i - 1], cuts[i]}});
  return phrases;
}

std::vector<int> rows_to_probe(FrameRange phrase, std::span<const float> speech, int encoded_rows) {
  const std::span own = speech.subspan(phrase.begin, phrase.size());
  const bool skips_pauses = !is_music(own) && count_speech_frames(own) >= kMinSpeechToSample;
  std::vector<int> frames;
  for (int frame = phrase.begin; frame < phrase.end; ++frame) {
    if (!skips_pauses || count_speech_frames(speech.subspan(frame, 1)) == 1) frames.push_back(frame);
  }
  std::vector<int> rows;
  rows.reserve(kOwnRows + kPaddingRows);
  for (int i = 0; i < kOwnRows; ++i) rows.push_back(frames[i * frames.size() / kOwnRows] / kFramesPerTimestamp);
  const int padding = std::max(1, encoded_rows - static_cast<int>(speech.size()) / kFramesPerTimestamp);
  for (int i = 0; i < kPaddingRows; ++i) rows.push_back(encoded_rows - 1 - i * padding / kPaddingRows);
  return rows;
}

}  // namespace fluister
