#pragma once

#include <filesystem>

#include "whisper.h"

namespace fluister::whisper_cpp {

// A temporary file with the bytes of a model, because fluister loads models only from files.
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
