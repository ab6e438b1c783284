#pragma once

#include <functional>
#include <string>

#include "server/settings.h"

namespace fluister::server {

struct NamedModel {
  std::string name;
  Model model;
};

// Checks the settings and takes the port, then calls `load` for the default model, and `on_ready` with the address.
// Serves until `stop` is requested and the requests that were running then have finished.
// Without a key in `settings`, FLUISTER_API_KEY gives it: unlike an argument, that is in no list of processes.
void serve(const Settings& given, const std::function<NamedModel()>& load, const Cancellation& stop,
           const std::function<void(const std::string& address)>& on_ready);

}  // namespace fluister::server
