#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "checkpoint/checkpoint.h"

namespace fluister::parakeet {

struct Dimensions {
  int mel_bins = 0;
  int subsampling_layers = 0;  // Each halves the number of frames.
  int subsampling_channels = 0;
  int layers = 0;
  int width = 0;
  int heads = 0;
  int feed_forward_width = 0;
  int convolution_taps = 0;
  int decoder_layers = 0;
  int decoder_width = 0;
  int text_tokens = 0;  // The blank is the token after them.
  int max_tokens_per_row = 0;
  std::vector<int> durations;  // In rows of the encoder's output.

  int frames_per_row() const { return 1 << subsampling_layers; }
  int blank() const { return text_tokens; }
};

// A Parakeet TDT model. Its tensors have the names of Transformers' ParakeetForTDT.
struct ParakeetCheckpoint : Checkpoint {
  Dimensions dimensions;
  std::vector<std::string> pieces;    // SentencePiece's text for each token. Valid UTF-8.
  bool has_attention_biases = false;  // The feed-forward layers then have biases too.
  bool has_convolution_biases = false;
  bool scales_input = false;  // By the square root of the width.
  // An LSTM layer then has one bias, and its gates are in the order input, forget, output, cell. PyTorch has two
  // biases, and the cell before the output.
  bool has_ggml_lstm = false;
};

// Whether the model at `path` claims to be of this family. Throws if `path` holds no model at all.
bool is_parakeet(const std::filesystem::path& path);

// Checks that the files are whole and that every tensor has its shape, but reads no weights.
ParakeetCheckpoint open_checkpoint(const std::filesystem::path& path);

// A model with random weights, for benchmarks. They are computed on demand and take no memory.
ParakeetCheckpoint random_checkpoint(const Dimensions& dimensions);

// A hash of a sample of the weights, which is quick to read.
std::uint64_t fingerprint_of(const ParakeetCheckpoint& checkpoint);

}  // namespace fluister::parakeet
