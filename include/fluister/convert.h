#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "fluister/cancellation.h"
#include "fluister/export.h"

namespace fluister {

enum class ConvertTarget {
  ggml_f16,
  ggml_q8_0,
  ggml_q5_0,
  ggml_q5_1,
  ggml_q4_0,
  ggml_q4_1,
  ggml_q2_k,
  ggml_q3_k,
  ggml_q4_k,
  ggml_q5_k,
  ggml_q6_k
};

// Parses a name such as "ggml:q5_0". The k-quant types need a model width that is a multiple of 256, which rules out
// tiny.
FLUISTER_API ConvertTarget parse_convert_target(std::string_view name);

struct ConvertOptions {
  ConvertTarget target = ConvertTarget::ggml_f16;
  std::function<void(double fraction_done)> on_progress;
  const Cancellation* cancellation = nullptr;
  bool overwrite = false;                            // Replaces a file at the destination without a backup.
  std::function<void(std::string_view)> on_warning;  // Called when a backup is made.
};

// Converts the model at `source`, in any format that Model reads, to a file that whisper.cpp loads. `destination` is
// written atomically. An existing file with different contents is kept as NAME.bak.
FLUISTER_API void convert_model(const std::filesystem::path& source, const std::filesystem::path& destination,
                                const ConvertOptions& options = {});

}  // namespace fluister
