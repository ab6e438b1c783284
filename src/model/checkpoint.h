#pragma once

#include <compare>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/tensor.h"

namespace fluister {

struct StackDimensions {
  int positions = 0;
  int width = 0;  // 64 for each head, in every Whisper model.
  int heads = 0;
  int layers = 0;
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

// A model file's contents, the same for every format. Tensors are read from the file when they are asked for.
struct Checkpoint {
  using Tensors = std::map<std::string, TensorPointer, std::less<>>;

  std::string format;  // For people, such as "ggml q5_0".
  Dimensions dimensions;
  // The bytes of each ordinary token, by id. The first special token, end of text, has the next id.
  std::vector<std::string> vocabulary;
  // By openai/whisper's names, such as "decoder.blocks.3.cross_attn.key.weight". Keys have no bias.
  // "decoder.output_projection.weight" is there only if it differs from the token embedding.
  Tensors tensors;
  std::vector<std::filesystem::path> files;  // All that it is read from.
  std::vector<DecoderHead> listed_heads;     // Those that its files name for alignment, if any. Unchecked.

  // Throws if there is none.
  const TensorPointer& tensor(std::string_view name) const;
};

// Opens a ggml file, or a Hugging Face or CTranslate2 folder. Every tensor that Whisper needs is then known to be
// there, with a shape that fits the dimensions and data that lies inside its file.
Checkpoint open_checkpoint(const std::filesystem::path& path);

}  // namespace fluister
