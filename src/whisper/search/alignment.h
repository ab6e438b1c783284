#pragma once

#include <span>
#include <vector>

namespace fluister {

// Attention scores, [rows][heads][slots], of which the first `heard_slots` are audio.
struct HeadScores {
  std::span<float> values;
  int rows;
  int slots;
  int heard_slots;
};

// For each of `count` rows from `first_row` on, the slot where the decoder starts to listen for the token that the row
// predicts. They never go back. The method is openai/whisper's; it changes the scores.
std::vector<int> align_rows(const HeadScores& scores, int first_row, int count);

}  // namespace fluister
