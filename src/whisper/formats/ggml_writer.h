#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "base/files.h"
#include "checkpoint/stored_type.h"
#include "fluister/cancellation.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

struct GgmlWriteOptions {
  const StoredType* matrix_type = &kFloat16;  // Any of kGgmlTypes.
  std::function<void(double fraction_done)> on_progress;
  const Cancellation* cancellation = nullptr;
  AtomicFile::Options file;
};

// Atomically writes a model file that whisper.cpp can load. It refuses to overwrite one of the checkpoint's own files.
// `mel_filters` is [mel_bins][201].
void write_ggml(const WhisperCheckpoint& checkpoint, std::span<const float> mel_filters,
                const std::filesystem::path& destination, const GgmlWriteOptions& options = {});

}  // namespace fluister
