#include "whisper/forward/whisper_instance.h"

#include <algorithm>

#include "base/errors.h"
#include "runtime/weight_cache.h"
#include "whisper/forward/batch_size.h"

namespace fluister {
namespace {

// The rest is left for the desktop and for the driver.
constexpr double kUsableShareOfGpuMemory = 0.9;

int batch_size_on(const Device& device, const Dimensions& dimensions, std::uint64_t max_memory) {
  const DeviceInfo& info = device.info();
  const ModelCosts costs(dimensions, device.value_sizes());
  if (info.kind == DeviceKind::cpu) return choose_batch_size(costs, info.threads, max_memory, free_memory());
  // On a GPU, more host threads are no reason for a larger batch. But a discrete GPU's step takes little longer for
  // many windows than for one, so it gets as many as its memory holds. A GPU that is too small for the whole model is
  // not an error, because it may still encode.
  const int usual = choose_batch_size(costs, 1, max_memory, free_memory());
  const int windows = info.shares_memory || info.memory == 0 || max_memory != 0 ? usual : kMaxBatchSize;
  if (info.memory == 0) return windows;
  const double room = (kUsableShareOfGpuMemory * static_cast<double>(info.memory) - costs.fixed_memory()) /
                      costs.window_memory(kHypothesesPerBatchSlot);
  return static_cast<int>(std::clamp<double>(room, 1, windows));
}

}  // namespace

WhisperInstance::WhisperInstance(const WhisperCheckpoint& checkpoint, const Approximations& proven,
                                 const ModelOptions& options)
    : ModelInstance(options.device),
      limits_{.batch_windows = batch_size_on(device(), checkpoint.dimensions, options.max_memory)} {
  load(checkpoint, proven, options);
  // Packing the weights may have run every graph, but a GPU should hold only the graphs that it is assigned. So a GPU
  // loads the model again, from the file that was just written.
  if (prepared_file_ || prepared_path_.empty() || device().info().kind == DeviceKind::cpu) return;
  network_.reset();
  load(checkpoint, proven, options);
}

void WhisperInstance::load(const WhisperCheckpoint& checkpoint, const Approximations& proven,
                           const ModelOptions& options) {
  WeightCache cache(checkpoint, fingerprint_of(checkpoint), device(), options);
  prepared_file_ = cache.take_file();
  network_ = std::make_unique<Network>(checkpoint, device(), cache.parts(), options.cancellation,
                                       proven.silent_padding ? BestPadding::silence : BestPadding::zeros);
  const bool wants_frozen_padding = proven.frozen_padding && !device().prepared_format().empty();
  if (wants_frozen_padding && !prepared_file_) {
    try {
      network_->keep_frozen_padding(cache.parts(), options.cancellation);
    } catch (const Error& error) {
      // A GPU may still have room for the encoder or the decoder alone.
      if (error.kind() != ErrorKind::out_of_memory || device().info().kind == DeviceKind::cpu) throw;
    }
  }
  // Having the padding is not enough: a file of packed weights may hold it for a model that it harms.
  limits_.has_frozen_padding = wants_frozen_padding && network_->has_frozen_padding();
  limits_.can_merge_frames = network_->can_merge_frames();
  limits_.max_decoder_rows = network_->max_decoder_rows();
  cache.keep();
  prepared_path_ = cache.path();
  if (wants_frozen_padding && !limits_.has_frozen_padding && (prepared_file_ || prepared_path_.empty())) {
    say(options.on_note, "{} did not have enough memory to compute frozen padding, so it uses full padding.{}", name(),
        prepared_file_ ? fmt::format(" Remove {} to try again.", prepared_path_.string()) : "");
  }
}

}  // namespace fluister
