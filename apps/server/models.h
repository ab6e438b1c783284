#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/server.h"

namespace fluister::server {

using SharedModel = std::shared_ptr<const NamedModel>;

// The models that clients may choose: the default model, those in the Hugging Face cache, and those in the model
// folder. The server never downloads a model that a client names.
//
// A model is loaded on the thread of the first request that names it. The default model and the most recently loaded
// other model stay in memory. Any further model lives only as long as a request holds its SharedModel, and `others_`
// finds it through a weak pointer until then.
//
// These models have two locks. `loading_` is held for a whole load, so that only one load at a time needs memory.
// `mutex_` is held only briefly, so a request for a loaded model never waits for a load. Code that needs both takes
// `loading_` first.
class Models {
 public:
  Models(const Settings& settings, NamedModel first);

  SharedModel default_model() const;
  std::vector<std::string> names() const;  // The default model comes first.

  // Returns the model, and loads it if necessary. An empty name and the names of OpenAI's hosted models mean the
  // default model.
  SharedModel find(const std::string& name);
  // Throws the same Refusal as find() if the name is unknown, but loads nothing.
  void expect_offered(const std::string& name) const;

  // Loads the speaker networks at the first call, and downloads them if the cache lacks them.
  SpeakerModel speaker_model();

  // Makes a model from the model folder the default. If loading fails, nothing changes. Running requests keep the old
  // model.
  void replace_default(const std::string& path);

 private:
  std::map<std::string, std::filesystem::path> available_paths() const;
  std::filesystem::path inside_folder(const std::string& path) const;
  SharedModel load(const std::string& name, const std::filesystem::path& path) const;

  const Settings& settings_;
  std::mutex loading_;  // Serializes loads, and guards last_other_.
  SharedModel last_other_;

  std::mutex speakers_mutex_;  // Guards speakers_. No other lock is held with it.
  std::optional<SpeakerModel> speakers_;

  mutable std::mutex mutex_;  // Guards default_ and others_.
  SharedModel default_;
  std::map<std::string, std::weak_ptr<const NamedModel>> others_;
};

}  // namespace fluister::server
