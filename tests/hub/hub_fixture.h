#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/system.h"
#include "fluister/hub.h"
#include "hub/fake_hub.h"
#include "support/temporary_folder.h"
#include "support/throws_error.h"

namespace fluister {

class Hub : public testing::Test {
 protected:
  Hub() {
    set_environment_variable("no_proxy", "127.0.0.1");
    options.cache = folder / "cache";
    options.endpoint = server.endpoint();
    options.first_retry_wait = {};
    options.on_warning = [this](std::string_view warning) { warnings.emplace_back(warning); };
  }

  std::filesystem::path resolve() {
    server.serve(repository);
    return resolve_model(repository.id, options);
  }

  std::filesystem::path pull() {
    server.serve(repository);
    return pull_model(repository.id, options);
  }

  auto resolving() {
    return [this] { resolve(); };
  }

  std::filesystem::path cached(const std::string& name) const {
    return options.cache / "models--someone--model" / name;
  }
  std::filesystem::path weights_path() const { return cached("snapshots") / repository.commit / "model.safetensors"; }
  static std::string contents(const std::filesystem::path& path) { return read_file(path, 1 << 20); }

  // Compares without printing the bytes.
  bool has_right_weights() const { return contents(weights_path()) == repository.files.at("model.safetensors"); }

  // Returns the start offset of each request for the weights.
  std::vector<std::uint64_t> take_weight_offsets() {
    std::vector<std::uint64_t> offsets;
    for (const FakeHub::Request& request : server.take_requests()) {
      if (request.path.ends_with("model.safetensors")) offsets.push_back(request.first_byte);
    }
    return offsets;
  }

  TemporaryFolder folder;
  FakeHub server;
  FakeHub::Repository repository = whisper_repository();
  HubOptions options;
  std::vector<std::string> warnings;
};

}  // namespace fluister
