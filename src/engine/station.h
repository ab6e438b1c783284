#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "engine/network.h"
#include "engine/prepared_file.h"
#include "fluister/model.h"

namespace fluister {

struct ModelDescription;

// A model on one device, ready to run any of its graphs.
struct Station {
  Station(const ModelDescription& model, const Checkpoint& checkpoint, const ModelOptions& options);

  const std::string& name() const { return device->info().name; }

  // Held by the thread that runs its network. One that asks again at once goes behind one that is waiting.
  std::unique_lock<std::mutex> take_turn();

  // Each needs those before it.
  std::unique_ptr<Device> device;
  std::unique_ptr<PreparedFile> prepared_file;
  std::unique_ptr<Network> network;

  int batch_windows = 1;
  bool may_freeze_padding = false;
  std::filesystem::path prepared_path;  // Empty if the prepared weights are in no file.

 private:
  void load(const ModelDescription& model, const Checkpoint& checkpoint, const ModelOptions& options);

  std::mutex next_in_line_;
  std::mutex in_use_;
};

}  // namespace fluister
