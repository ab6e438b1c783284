#include "whisper/search/decoder_rows.h"

namespace fluister {

DecoderRows sequence_rows(std::span<const Token> tokens, int position) {
  DecoderRows rows = {.tokens = {tokens.begin(), tokens.end()}};
  const int end = position + static_cast<int>(tokens.size());
  for (; position < end; ++position) {
    rows.positions.push_back(position);
    rows.visible.insert(rows.visible.end(), position + 1, 1);
    rows.visible.insert(rows.visible.end(), end - position - 1, 0);
  }
  rows.slots = rows.positions;
  return rows;
}

DecoderRows unforked_beam_rows(int beams, int position, Token token) {
  DecoderRows rows = {.tokens = std::vector(beams, token), .positions = std::vector(beams, position)};
  for (int beam = 0; beam < beams; ++beam) {
    rows.slots.push_back(position * beams + beam);
    rows.taken.push_back(beam);
    for (int slot = 0; slot < (position + 1) * beams; ++slot) rows.visible.push_back(slot % beams == beam ? 1 : 0);
  }
  return rows;
}

}  // namespace fluister
