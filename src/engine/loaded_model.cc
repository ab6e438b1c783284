#include "engine/loaded_model.h"

#include <utility>

#include "engine/dispatcher.h"
#include "engine/scheduler.h"
#include "engine/shortcuts.h"

namespace fluister {

LoadedModel::LoadedModel(Checkpoint checkpoint, const ModelOptions& options)
    : ModelDescription{checkpoint.dimensions,
                       Tokenizer(std::move(checkpoint.vocabulary), checkpoint.dimensions.vocabulary_size),
                       shortcuts_proven_for(checkpoint)} {
  info = {
      .format = checkpoint.format,
      .mel_bins = dimensions.mel_bins,
      .encoder_layers = dimensions.encoder.layers,
      .decoder_layers = dimensions.decoder.layers,
      .width = dimensions.encoder.width,
      .heads = dimensions.encoder.heads,
      .encoder_positions = dimensions.encoder.positions,
      .decoder_positions = dimensions.decoder.positions,
      .vocabulary_size = dimensions.vocabulary_size,
      .multilingual = tokenizer.multilingual(),
  };
  dispatcher = std::make_unique<Dispatcher>(*this, std::move(checkpoint), options);
  const Dispatcher::Status status = dispatcher->status();
  info.frozen_padding = status.may_freeze_padding;
  info.merges_frames = proven.merging;
  info.batch_windows = status.batch_windows;
  scheduler = std::make_unique<Scheduler>(*dispatcher, timings);
}

LoadedModel::~LoadedModel() = default;

}  // namespace fluister
