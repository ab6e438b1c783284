#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "checkpoint/checkpoint.h"

namespace fluister {

struct StackDimensions {
  int positions = 0;
  int width = 0;  // 64 for each head, in every Whisper model.
  int heads = 0;
  int layers = 0;

  int head_size() const { return width / heads; }
};

struct Dimensions {
  int vocabulary_size = 0;  // Special tokens and timestamps included.
  int mel_bins = 0;
  StackDimensions encoder;
  StackDimensions decoder;
};

struct DecoderHead {
  int layer = 0;
  int index = 0;

  auto operator<=>(const DecoderHead&) const = default;
};

// A Whisper model, the same for every file format.
//
// Its tensors have openai/whisper's names, such as "decoder.blocks.3.cross_attn.key.weight". Key projections have no
// bias. "decoder.output_projection.weight" is present only if it differs from the token embedding.
struct WhisperCheckpoint : Checkpoint {
  Dimensions dimensions;
  // The bytes of each ordinary token, by id. The first special token, end of text, has the next id.
  std::vector<std::string> vocabulary;
  std::vector<DecoderHead> listed_heads;  // The alignment heads that its files name, if any. Not validated.
};

// Opens a ggml file, or a Hugging Face or CTranslate2 folder. On success, every tensor that Whisper needs is present,
// has a shape that fits the dimensions, and lies inside its file.
WhisperCheckpoint open_whisper_checkpoint(const std::filesystem::path& path);

// A quick hash of a sample of the weights. It is the same in every file format that stores them without loss.
std::uint64_t fingerprint_of(const WhisperCheckpoint& checkpoint);

}  // namespace fluister
