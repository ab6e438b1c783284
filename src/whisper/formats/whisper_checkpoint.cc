#include "whisper/formats/whisper_checkpoint.h"

#include <fmt/core.h>

#include <memory>

#include "checkpoint/model_identity.h"
#include "checkpoint/weight_files.h"
#include "whisper/formats/readers.h"

namespace fluister {

WhisperCheckpoint open_whisper_checkpoint(const std::filesystem::path& path) {
  const WeightFiles files = find_weight_files(path);
  if (files.kind == FileKind::safetensors) {
    WhisperCheckpoint checkpoint = read_hugging_face(files.folder, files.paths);
    if (files.index) checkpoint.files.push_back(*files.index);
    return checkpoint;
  }
  const auto file = std::make_shared<const InputFile>(files.paths.front());
  return files.kind == FileKind::ggml ? read_ggml(file) : read_ctranslate2(files.folder, file);
}

// Only the first and last block of each stack are sampled. Fine-tuning nearly always changes one of those, and on a
// slow disk every read counts.
std::uint64_t fingerprint_of(const WhisperCheckpoint& checkpoint) {
  const Dimensions& dimensions = checkpoint.dimensions;
  return hash_first_rows(checkpoint, [&](std::string_view name) {
    const int layers = name.starts_with("encoder") ? dimensions.encoder.layers : dimensions.decoder.layers;
    const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    return !has(".blocks.") || has(".blocks.0.") || has(fmt::format(".blocks.{}.", layers - 1));
  });
}

}  // namespace fluister
