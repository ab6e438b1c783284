#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "engine/network.h"
#include "engine/prepared_file.h"
#include "fluister/model.h"

namespace fluister {

struct LoadedModel;

// A model on one device, ready to run any of its graphs.
struct Station {
  // Of `model`, only the dimensions and the tokenizer are used.
  Station(const LoadedModel& model, const Checkpoint& checkpoint, const ModelOptions& options);

  const std::string& name() const { return device->info().name; }

  // Each needs those before it.
  std::unique_ptr<Device> device;
  std::unique_ptr<PreparedFile> prepared_file;
  std::unique_ptr<Network> network;

  std::mutex in_use;  // By a thread that runs its network.

  int batch_windows = 1;
  bool may_freeze_padding = false;
  std::filesystem::path prepared_path;  // Empty if the prepared weights are in no file.
};

}  // namespace fluister
