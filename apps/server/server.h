#pragma once

#include <functional>
#include <string>

#include "server/settings.h"

namespace fluister::server {

struct NamedModel {
  std::string name;
  Model model;
};

struct Addresses {
  std::string server;
  std::string library;  // What to append to `server` to open the library. It holds the token. Empty without a library.
  std::string wyoming;  // Empty unless that protocol is served.
};

// Runs the server. It checks the settings, binds the ports, calls `load` for the default model, and then calls
// `on_ready` with the addresses.
//
// Other threads serve the clients (see network.h). The calling thread only polls `stop`. Once `stop` is requested, new
// work is refused (see Admission), and serve() returns when the running requests have finished.
//
// If the settings have no API key, it is read from FLUISTER_API_KEY. Unlike an argument, an environment variable does
// not show up in process listings.
void serve(const Settings& given, const std::function<NamedModel()>& load, const Cancellation& stop,
           const std::function<void(const Addresses&)>& on_ready);

}  // namespace fluister::server
