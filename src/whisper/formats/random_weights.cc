#include "whisper/formats/random_weights.h"

#include <random>

#include "checkpoint/random_tensor.h"
#include "whisper/formats/tensor_layout.h"

namespace fluister {
namespace {

Spread spread_of(const TensorSlot& slot) {
  if (slot.role == TensorRole::gain) return kGainSpread;
  const bool is_matrix = slot.role == TensorRole::matrix || slot.role == TensorRole::convolution;
  return is_matrix ? matrix_spread(slot.columns()) : kBiasSpread;
}

}  // namespace

WhisperCheckpoint::Tensors random_weights(const Dimensions& dimensions, std::uint32_t seed) {
  WhisperCheckpoint::Tensors tensors;
  std::mt19937 seeds(seed);
  for (const TensorSlot& slot : tensor_layout(dimensions)) {
    tensors.emplace(slot.name, make_random_tensor(slot.name, slot.rows(), slot.columns(), spread_of(slot), seeds()));
  }
  return tensors;
}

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

WhisperCheckpoint benchmark_checkpoint(const Dimensions& dimensions) {
  constexpr const char* kLastGain = "decoder.ln.weight";
  constexpr Spread kSpreadOfLogits = {8, 0};
  WhisperCheckpoint checkpoint = random_checkpoint(dimensions);
  checkpoint.tensors.at(kLastGain) = make_random_tensor(kLastGain, 1, dimensions.decoder.width, kSpreadOfLogits, 0);
  return checkpoint;
}

}  // namespace fluister
