#include "fluister/convert.h"

#include <array>

#include "audio/mel_filters.h"
#include "base/errors.h"
#include "whisper/formats/ggml_writer.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {
namespace {

struct Target {
  ConvertTarget target;
  std::string_view name;
  const StoredType* matrix_type;
};

constexpr std::array<Target, 11> kTargets{{
    {ConvertTarget::ggml_f16, "ggml:f16", &kFloat16},
    {ConvertTarget::ggml_q8_0, "ggml:q8_0", &kQ8Type0},
    {ConvertTarget::ggml_q5_0, "ggml:q5_0", &kQ5Type0},
    {ConvertTarget::ggml_q5_1, "ggml:q5_1", &kQ5Type1},
    {ConvertTarget::ggml_q4_0, "ggml:q4_0", &kQ4Type0},
    {ConvertTarget::ggml_q4_1, "ggml:q4_1", &kQ4Type1},
    {ConvertTarget::ggml_q2_k, "ggml:q2_k", &kQ2K},
    {ConvertTarget::ggml_q3_k, "ggml:q3_k", &kQ3K},
    {ConvertTarget::ggml_q4_k, "ggml:q4_k", &kQ4K},
    {ConvertTarget::ggml_q5_k, "ggml:q5_k", &kQ5K},
    {ConvertTarget::ggml_q6_k, "ggml:q6_k", &kQ6K},
}};

const StoredType* matrix_type_of(ConvertTarget target) {
  for (const Target& known : kTargets) {
    if (known.target == target) return known.matrix_type;
  }
  fail(ErrorKind::invalid_argument, "{} is not a ConvertTarget.", static_cast<int>(target));
}

}  // namespace

ConvertTarget parse_convert_target(std::string_view name) {
  for (const Target& known : kTargets) {
    if (known.name == name) return known.target;
  }
  fail(ErrorKind::invalid_argument,
       "Cannot convert to '{}'. Use ggml:f16, ggml:q8_0, or likewise q5_0, q5_1, q4_0, q4_1 or q2_k to q6_k.", name);
}

void convert_model(const std::filesystem::path& source, const std::filesystem::path& destination,
                   const ConvertOptions& options) {
  const WhisperCheckpoint checkpoint = open_whisper_checkpoint(source);
  write_ggml(checkpoint, mel_filters(checkpoint.dimensions.mel_bins), destination,
             {.matrix_type = matrix_type_of(options.target),
              .on_progress = options.on_progress,
              .cancellation = options.cancellation,
              .file = {.existing = options.overwrite ? AtomicFile::Existing::replace : AtomicFile::Existing::back_up,
                       .on_warning = options.on_warning}});
}

}  // namespace fluister
