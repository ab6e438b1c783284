#pragma once

#include <filesystem>
#include <memory>

#include "runtime/approximations.h"
#include "runtime/model_instance.h"
#include "runtime/prepared_file.h"
#include "whisper/forward/network.h"

namespace fluister {

// A Whisper model on one device, with its packed weights from the cache if they are there.
class WhisperInstance final : public ModelInstance {
 public:
  // `proven` says which padding suits the model, and whether frozen padding is worth computing in advance.
  WhisperInstance(const WhisperCheckpoint& checkpoint, const Approximations& proven, const ModelOptions& options);

  Network& network() { return *network_; }

  Limits limits() const override { return limits_; }
  std::filesystem::path prepared_path() const override { return prepared_path_; }
  void prepare_encoder(const ModelOptions& options) override { network_->prepare_encoder(options); }
  void prepare_decoder(const ModelOptions& options) override { network_->prepare_decoder(options); }

 private:
  void load(const WhisperCheckpoint& checkpoint, const Approximations& proven, const ModelOptions& options);

  Limits limits_;
  std::filesystem::path prepared_path_;
  std::unique_ptr<PreparedFile> prepared_file_;  // The network's weights point into this file.
  std::unique_ptr<Network> network_;
};

}  // namespace fluister
