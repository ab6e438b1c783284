#pragma once

#include <functional>
#include <memory>

#include "backends/cpu/workers.h"
#include "backends/device_module.h"
#include "backends/onednn/attender.h"
#include "backends/onednn/library_thread.h"
#include "backends/onednn/products.h"

namespace fluister::onednn {

// All that the programs of one device share.
struct Context {
  explicit Context(const DeviceRequest& request);

  // Whatever makes or runs a primitive goes through this.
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
