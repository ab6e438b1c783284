#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

// The rows that the decoder must run for one window. Each row's key and value go into a slot of that window's
// self-attention cache.
struct DecoderRows {
  std::vector<Token> tokens;
  std::vector<std::int32_t> positions;
  std::vector<std::int32_t> slots;
  std::vector<std::uint8_t> visible;  // The attention mask, [rows][slots in use].
  std::vector<std::int32_t> taken;    // The rows whose logits are wanted.
};

// Rows for consecutive tokens, starting at `position`, with a causal mask. Each token's slot is its position. `taken`
// is left empty.
DecoderRows sequence_rows(std::span<const Token> tokens, int position);

// Rows for benchmarks: one step of beams that never fork, so that each beam sees only the slots of its own earlier
// rows.
DecoderRows unforked_beam_rows(int beams, int position, Token token);

}  // namespace fluister
