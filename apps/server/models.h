#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/server.h"

namespace fluister::server {

using SharedModel = std::shared_ptr<const NamedModel>;

// The models that clients may choose: the default, the cached ones, and those of the model folder. It downloads none.
// The default and the last other one stay loaded, and any that a request still uses.
class Models {
 public:
  Models(const Settings& settings, NamedModel first);

  SharedModel default_model() const;
  std::vector<std::string> names() const;  // The default's first.

  // Loads it if need be. An empty name, and those of OpenAI's own service, mean the default.
  SharedModel find(const std::string& name);
  // Throws as find() would for a name that it does not know.
  void expect_offered(const std::string& name) const;

  // With one of the model folder. If that fails, nothing changes.
  void replace_default(const std::string& path);

 private:
  std::map<std::string, std::filesystem::path> on_offer() const;
  std::filesystem::path inside_folder(const std::string& path) const;
  SharedModel load(const std::string& name, const std::filesystem::path& path) const;

  const Settings& settings_;
  std::mutex loading_;  // Lets one load at a time, for their memory, and guards the next.
  SharedModel last_other_;

  mutable std::mutex mutex_;  // Guards what follows.
  SharedModel default_;
  std::map<std::string, std::weak_ptr<const NamedModel>> others_;
};

}  // namespace fluister::server
