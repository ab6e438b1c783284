#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/stored_array.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

inline constexpr std::string_view kTokenEmbedding = "decoder.token_embedding.weight";
inline constexpr std::string_view kOutputProjection = "decoder.output_projection.weight";

inline constexpr int kEnglishVocabularySize = 51864;

// The number of tokens before end of text.
inline int ordinary_token_count(int vocabulary_size) {
  return vocabulary_size == kEnglishVocabularySize ? 50256 : 50257;
}

// Throws unless fluister supports `dimensions`. `path` is the file that they came from.
void check_dimensions(const Dimensions& dimensions, const std::filesystem::path& path);

enum class TensorRole { matrix, convolution, convolution_bias, bias, gain, positions };

struct TensorSlot {
  std::string name;
  TensorRole role;
  Extents shape;

  int rows() const;
  int columns() const;
};

// Gives the hidden width of an MLP, from the name of its first weight.
using HiddenWidth = std::function<int(const std::string& name)>;

// Every tensor that Whisper needs. Without `hidden_width`, each MLP is four times as wide as the model.
std::vector<TensorSlot> tensor_layout(const Dimensions& dimensions, const HiddenWidth& hidden_width = {});

// Finds a tensor in a file by openai/whisper's name for it, or throws.
using FindArray = std::function<StoredArray(const std::string& name)>;

// Finds each tensor that the checkpoint's dimensions call for, checks its shape, and adds it to `checkpoint.tensors`.
void bind_tensors(WhisperCheckpoint& checkpoint, const FindArray& find);

// Adds the output projection to the bound tensors, unless it has the values of the token embedding.
void bind_output_projection(WhisperCheckpoint& checkpoint, const StoredArray& array);

}  // namespace fluister
