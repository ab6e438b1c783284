#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "fluister/export.h"

namespace fluister {

// Writes mono samples at kSampleRate to a 16-bit WAV file as they come. It replaces an existing file. The file can be
// read even if the process is killed.
class FLUISTER_API WavWriter {
 public:
  explicit WavWriter(const std::filesystem::path& path);
  ~WavWriter();

  void write(std::span<const float> samples);
  // Puts the length in the header. Write nothing after it.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fluister
