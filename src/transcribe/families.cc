#include "transcribe/families.h"

#include <utility>

#include "base/errors.h"
#include "parakeet/parakeet_model.h"
#include "selection/device_selector.h"
#include "transcribe/model_shapes.h"
#include "whisper/formats/random_weights.h"
#include "whisper/whisper_model.h"

namespace fluister {
namespace {

std::shared_ptr<LoadedModel> load_parakeet(parakeet::ParakeetCheckpoint checkpoint, const ModelOptions& options) {
  const ModelProfile profile = conformer_profile(checkpoint.dimensions.width, checkpoint.dimensions.layers);
  return std::make_shared<parakeet::ParakeetModel>(std::move(checkpoint), options, [&](const ModelOptions& kept) {
    return std::make_unique<DeviceSelector>(kept, profile);
  });
}

}  // namespace

std::shared_ptr<LoadedModel> load_model(const std::filesystem::path& path, const ModelOptions& options) {
  if (parakeet::is_parakeet(path)) return load_parakeet(parakeet::open_checkpoint(path), options);
  return std::make_shared<WhisperModel>(open_whisper_checkpoint(path), options, make_device_selector);
}

std::shared_ptr<LoadedModel> load_random_model(std::string_view shape, const ModelOptions& options) {
  const ModelShape dimensions = find_shape(shape);
  if (const auto* conformer = std::get_if<parakeet::Dimensions>(&dimensions))
    return load_parakeet(parakeet::random_checkpoint(*conformer), options);
  return std::make_shared<WhisperModel>(benchmark_checkpoint(std::get<Dimensions>(dimensions)), options,
                                        make_device_selector);
}

StoredModel inspect_model(const std::filesystem::path& path) {
  const auto inspect = [](const auto& checkpoint) { return StoredModel{checkpoint.files, fingerprint_of(checkpoint)}; };
  return parakeet::is_parakeet(path) ? inspect(parakeet::open_checkpoint(path))
                                     : inspect(open_whisper_checkpoint(path));
}

}  // namespace fluister
