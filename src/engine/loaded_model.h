#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "engine/timing_sheet.h"
#include "fluister/model.h"
#include "model/checkpoint.h"
#include "text/tokenizer.h"

namespace fluister {

class Dispatcher;
class Scheduler;

// A model's tokenizer, its graphs on their devices, and the scheduler that runs them.
struct LoadedModel {
  LoadedModel(Checkpoint checkpoint, const ModelOptions& options);
  ~LoadedModel();

  // The number of a language, or throws if this model does not know it.
  int language_number(std::string_view code_or_name) const;
  std::vector<Token> start_tokens(int language, Task task) const;

  ModelInfo info;
  Dimensions dimensions;
  Tokenizer tokenizer;
  TimingSheet timings;

  // Each needs those before it.
  std::unique_ptr<Dispatcher> dispatcher;
  std::unique_ptr<Scheduler> scheduler;
};

}  // namespace fluister
