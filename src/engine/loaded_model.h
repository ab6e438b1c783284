#pragma once

#include <memory>

#include "engine/model_description.h"
#include "engine/timing_sheet.h"
#include "fluister/model.h"

namespace fluister {

class Dispatcher;
class Scheduler;

// A model with its graphs on their devices, and the scheduler that runs them.
struct LoadedModel : ModelDescription {
  LoadedModel(Checkpoint checkpoint, const ModelOptions& options);
  ~LoadedModel();

  ModelInfo info;
  TimingSheet timings;

  // Each needs those before it.
  std::unique_ptr<Dispatcher> dispatcher;
  std::unique_ptr<Scheduler> scheduler;
};

}  // namespace fluister
