#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

// What the decoder is asked to run for one window. Each row's keys and values go into a slot of that window's pool.
struct DecoderRows {
  std::vector<Token> tokens;
  std::vector<std::int32_t> positions;
  std::vector<std::int32_t> slots;
  std::vector<std::uint8_t> visible;  // [rows][slots in use]
  std::vector<std::int32_t> taken;    // The rows whose logits are wanted.
};

// Consecutive tokens from `position` on, each in the slot of its position and seeing all before it. None is taken.
DecoderRows sequence_rows(std::span<const Token> tokens, int position);

// For timing: one step of beams that never fork, so that each sees the slots of its own earlier rows.
DecoderRows unforked_beam_rows(int beams, int position, Token token);

}  // namespace fluister
