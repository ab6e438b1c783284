#include "engine/loaded_model.h"

#include <utility>

#include "base/errors.h"
#include "engine/dispatcher.h"
#include "engine/scheduler.h"
#include "engine/shortcuts.h"
#include "fluister/languages.h"

namespace fluister {

LoadedModel::LoadedModel(Checkpoint checkpoint, const ModelOptions& options)
    : dimensions(checkpoint.dimensions), tokenizer(std::move(checkpoint.vocabulary), dimensions.vocabulary_size) {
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
  info.merges_frames = shortcuts_proven_for(dispatcher->model_fingerprint()).merging;
  info.batch_windows = status.batch_windows;
  scheduler = std::make_unique<Scheduler>(*dispatcher, timings);
}

LoadedModel::~LoadedModel() = default;

int LoadedModel::language_number(std::string_view code_or_name) const {
  const int language = find_language(code_or_name);
  if (!info.multilingual && language != find_language("en")) {
    fail(ErrorKind::invalid_argument, "This model knows only English. For {}, use one without '.en' in its name.",
         language_name(language));
  }
  if (language >= tokenizer.special().language_count) {
    fail(ErrorKind::invalid_argument, "This model does not know {}. Use large-v3 or turbo.", language_name(language));
  }
  return language;
}

std::vector<Token> LoadedModel::start_tokens(int language, Task task) const {
  const SpecialTokens& special = tokenizer.special();
  if (info.multilingual) {
    return {special.start_of_transcript, special.first_language + language,
            task == Task::translate ? special.translate : special.transcribe};
  }
  if (task == Task::translate) {
    fail(ErrorKind::invalid_argument,
         "This model knows only English and cannot translate. Use one without '.en' in its name.");
  }
  return {special.start_of_transcript};
}

}  // namespace fluister
