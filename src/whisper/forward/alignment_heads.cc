#include "whisper/forward/alignment_heads.h"

#include <algorithm>

namespace fluister {
namespace {

// Each head takes up to 2.7 MB of scores. A longer list is not a real selection, but a converter's default of half the
// decoder.
constexpr std::size_t kMaxHeads = 48;

struct KnownModel {
  int vocabulary_size;
  int width;
  int decoder_layers;
  std::vector<DecoderHead> heads;
};

// As OpenAI published them with the models.
std::vector<KnownModel> known_models() {
  return {
      // tiny
      {51865, 384, 4, {{2, 2}, {3, 0}, {3, 2}, {3, 3}, {3, 4}, {3, 5}}},
      // tiny.en
      {51864, 384, 4, {{1, 0}, {2, 0}, {2, 5}, {3, 0}, {3, 1}, {3, 2}, {3, 3}, {3, 4}}},
      // base
      {51865, 512, 6, {{3, 1}, {4, 2}, {4, 3}, {4, 7}, {5, 1}, {5, 2}, {5, 4}, {5, 6}}},
      // base.en
      {51864, 512, 6, {{3, 3}, {4, 7}, {5, 1}, {5, 5}, {5, 7}}},
      // small
      {51865, 768, 12, {{5, 3}, {5, 9}, {8, 0}, {8, 4}, {8, 7}, {8, 8}, {9, 0}, {9, 7}, {9, 9}, {10, 5}}},
      // small.en
      {51864,
       768,
       12,
       {{6, 6},
        {7, 0},
        {7, 3},
        {7, 8},
        {8, 2},
        {8, 5},
        {8, 7},
        {9, 0},
        {9, 4},
        {9, 8},
        {9, 10},
        {10, 0},
        {10, 1},
        {10, 2},
        {10, 3},
        {10, 6},
        {10, 11},
        {11, 2},
        {11, 4}}},
      // medium
      {51865, 1024, 24, {{13, 15}, {15, 4}, {15, 15}, {16, 1}, {20, 0}, {23, 4}}},
      // medium.en
      {51864,
       1024,
       24,
       {{11, 4},
        {14, 1},
        {14, 12},
        {14, 14},
        {15, 4},
        {16, 0},
        {16, 4},
        {16, 9},
        {17, 12},
        {17, 14},
        {18, 7},
        {18, 10},
        {18, 15},
        {20, 0},
        {20, 3},
        {20, 9},
        {20, 14},
        {21, 12}}},
      // large-v2, whose shape large-v1 shares
      {51865, 1280, 32, {{10, 12}, {13, 17}, {16, 11}, {16, 12}, {16, 13}, {17, 15}, {17, 16}, {18, 4},
                         {18, 11}, {18, 19}, {19, 11}, {21, 2},  {21, 3},  {22, 3},  {22, 9},  {22, 12},
                         {23, 5},  {23, 7},  {23, 13}, {25, 5},  {26, 1},  {26, 12}, {27, 15}}},
      // large-v3
      {51866, 1280, 32, {{7, 0}, {10, 17}, {12, 18}, {13, 12}, {16, 1}, {17, 14}, {19, 11}, {21, 4}, {24, 1}, {25, 6}}},
      // large-v3-turbo
      {51866, 1280, 4, {{2, 4}, {2, 11}, {3, 3}, {3, 6}, {3, 11}, {3, 14}}},
  };
}

std::vector<DecoderHead> known_heads(const WhisperCheckpoint& model) {
  const StackDimensions& stack = model.dimensions.decoder;
  // A distilled model may have kept its teacher's list.
  const auto exists = [&](DecoderHead head) { return head.layer < stack.layers && head.index < stack.heads; };
  std::vector<DecoderHead> heads = model.listed_heads;
  if (!heads.empty() && heads.size() <= kMaxHeads && std::all_of(heads.begin(), heads.end(), exists)) {
    std::sort(heads.begin(), heads.end());
    return heads;
  }
  for (const KnownModel& known : known_models()) {
    if (known.vocabulary_size == model.dimensions.vocabulary_size && known.width == stack.width &&
        known.decoder_layers == stack.layers) {
      return known.heads;
    }
  }
  return {};
}

}  // namespace

bool knows_alignment_heads(const WhisperCheckpoint& model) { return !known_heads(model).empty(); }

std::vector<DecoderHead> alignment_heads(const WhisperCheckpoint& model) {
  std::vector<DecoderHead> heads = known_heads(model);
  if (!heads.empty()) return heads;
  const StackDimensions& stack = model.dimensions.decoder;
  for (int head = stack.layers / 2 * stack.heads; head < stack.layers * stack.heads && heads.size() < kMaxHeads;
       ++head) {
    heads.push_back({head / stack.heads, head % stack.heads});
  }
  return heads;
}

}  // namespace fluister
