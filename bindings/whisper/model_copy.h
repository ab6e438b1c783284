#pragma once

#include <filesystem>

#include "whisper.h"

namespace fluister::whisper_cpp {

// A model's bytes in a temporary file, since models are read from files only.
class ModelCopy {
 public:
  // Reads `loader` to its end.
  explicit ModelCopy(const whisper_model_loader& loader);
  ModelCopy(const ModelCopy&) = delete;
  ModelCopy& operator=(const ModelCopy&) = delete;
  ~ModelCopy();

  std::filesystem::path path() const { return folder_ / "model.bin"; }

 private:
  void remove() const noexcept;

  std::filesystem::path folder_;
};

}  // namespace fluister::whisper_cpp
