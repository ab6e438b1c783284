#include "parakeet/formats/parakeet_checkpoint.h"

#include <fmt/core.h>

#include "checkpoint/model_identity.h"
#include "parakeet/formats/readers.h"

namespace fluister::parakeet {

bool is_parakeet(const std::filesystem::path& path) {
  const WeightFiles files = find_weight_files(path);
  if (files.kind == FileKind::ggml) return is_ggml_parakeet(files.paths.front());
  return files.kind == FileKind::safetensors && is_hugging_face_parakeet(files.folder);
}

ParakeetCheckpoint open_checkpoint(const std::filesystem::path& path) {
  const WeightFiles files = find_weight_files(path);
  return files.kind == FileKind::ggml ? read_ggml(files.paths.front()) : read_hugging_face(files);
}

std::uint64_t fingerprint_of(const ParakeetCheckpoint& checkpoint) {
  const std::string last_layer = fmt::format("encoder.layers.{}.", checkpoint.dimensions.layers - 1);
  return hash_first_rows(checkpoint, [&](std::string_view name) {
    return !name.starts_with("encoder.layers.") || name.starts_with("encoder.layers.0.") ||
           name.starts_with(last_layer);
  });
}

}  // namespace fluister::parakeet
