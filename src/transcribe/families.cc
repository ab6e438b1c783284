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

// The other devices that "auto" could choose do not have a Conformer's ops.
std::shared_ptr<LoadedModel> load_parakeet(parakeet::ParakeetCheckpoint checkpoint, ModelOptions options) {
  for (std::string* name : {&options.device.name, &options.encoder_device, &options.decoder_device}) {
    if (*name != kAutomaticDevice) continue;
    *name = kOwnDevice;
    say(options.on_trace, "auto: only cpu has the ops of a Parakeet model");
  }
  return std::make_shared<parakeet::ParakeetModel>(std::move(checkpoint), options, [](const ModelOptions& named) {
    return make_device_selector(named, {}, Merging::off);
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
