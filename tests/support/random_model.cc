#include "support/random_model.h"

#include "whisper/formats/ggml_format.h"
#include "whisper/formats/ggml_writer.h"
#include "whisper/formats/random_weights.h"
#include "whisper/formats/tensor_layout.h"

namespace fluister {

std::vector<std::string> synthetic_vocabulary(int vocabulary_size) {
  std::vector<std::string> tokens;
  // In Whisper's order, which makes the space token 220.
  for (const auto& [first, last] : {std::pair{33, 126}, {161, 172}, {174, 255}, {0, 32}, {127, 160}, {173, 173}}) {
    for (int byte = first; byte <= last; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  }
  // Each longer token is an earlier one and a letter.
  const std::size_t count = ordinary_token_count(kEnglishVocabularySize);
  for (std::size_t stem = 0; tokens.size() < count; ++stem) {
    const char last = tokens[stem].back();
    if (last != ' ' && (last < 'a' || last > 'z')) continue;
    for (char letter = 'a'; letter <= 'z' && tokens.size() < count; ++letter) tokens.push_back(tokens[stem] + letter);
  }
  tokens.resize(ordinary_token_count(vocabulary_size));
  return tokens;
}

WhisperCheckpoint random_checkpoint(const Dimensions& dimensions, std::uint32_t seed) {
  return {
      {"random f32", random_weights(dimensions, seed)}, dimensions, synthetic_vocabulary(dimensions.vocabulary_size)};
}

void write_test_model(const WhisperCheckpoint& checkpoint, const std::filesystem::path& path,
                      const StoredType& matrix_type) {
  const std::vector<float> filters(checkpoint.dimensions.mel_bins * kGgmlFilterLength);
  write_ggml(checkpoint, filters, path, {.matrix_type = &matrix_type});
}

}  // namespace fluister
