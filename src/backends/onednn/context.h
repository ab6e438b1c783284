#pragma once

#include <functional>
#include <memory>

#include "backends/cpu/workers.h"
#include "backends/device_module.h"
#include "backends/onednn/attender.h"
#include "backends/onednn/library_thread.h"
#include "backends/onednn/products.h"

namespace fluister::onednn {

// The state that all programs of one device share.
struct Context {
  explicit Context(const DeviceRequest& request);

  // Runs `action` on the library thread. All code that creates or runs a primitive must go through this.
  void call_library(const std::function<void()>& action);

  LibraryThread thread;
  std::unique_ptr<Engine> engine;
  DeviceInfo info;
  cpu::Workers host;
  Primitives primitives;
  Products products;
  Attender attender;
};

}  // namespace fluister::onednn
