#pragma once

#include <filesystem>
#include <string>

#include "whisper/formats/whisper_checkpoint.h"

// Writers of the formats that fluister only reads. They share no table of names with the readers.

namespace fluister {

inline constexpr Dimensions kNarrowDimensions{51865, 80, {1500, 64, 1, 1}, {448, 64, 1, 2}};

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string contents_of(const std::filesystem::path& path);
void write_contents(const std::filesystem::path& path, const std::string& contents);
// Throws if the file does not hold `part`.
void replace_in_file(const std::filesystem::path& path, const std::string& part, const std::string& replacement);

// `name` is vocab.json, tokenizer.json, vocabulary.json or vocabulary.txt.
void write_vocabulary(const WhisperCheckpoint& checkpoint, const std::filesystem::path& folder,
                      const std::string& name);

struct HuggingFaceStyle {
  std::string type = "F16";
  std::string prefix = "model.";
  int shards = 1;
  std::string vocabulary = "vocab.json";
};
void write_hugging_face(const WhisperCheckpoint& checkpoint, const std::filesystem::path& folder,
                        const HuggingFaceStyle& style = {});

struct Ctranslate2Style {
  std::string type = "int8";
  std::string vocabulary = "vocabulary.json";
};
void write_ctranslate2(const WhisperCheckpoint& checkpoint, const std::filesystem::path& folder,
                       const Ctranslate2Style& style = {});

// Expects the same dimensions, vocabulary and tensors. A value may be off by `tolerance` times its tensor's peak.
void expect_same_model(const WhisperCheckpoint& found, const WhisperCheckpoint& expected, float tolerance);

}  // namespace fluister
