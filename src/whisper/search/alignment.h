#pragma once

#include <span>
#include <vector>

namespace fluister {

// Attention scores, [rows][heads][slots]. The first `heard_slots` slots are audio, and the rest are padding.
struct HeadScores {
  std::span<float> values;
  int rows;
  int slots;
  int heard_slots;
};

// Aligns `count` rows, starting at `first_row`, by openai/whisper's method. For each row, returns the slot at which the
// token that the row predicts begins. The results never decrease. The scores are overwritten.
std::vector<int> align_rows(const HeadScores& scores, int first_row, int count);

}  // namespace fluister
