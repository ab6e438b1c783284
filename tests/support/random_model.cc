#include "support/random_model.h"

#include "whisper/formats/ggml_format.h"
#include "whisper/formats/ggml_writer.h"

namespace fluister {

void write_test_model(const WhisperCheckpoint& checkpoint, const std::filesystem::path& path,
                      const StoredType& matrix_type) {
  const std::vector<float> filters(checkpoint.dimensions.mel_bins * kGgmlFilterLength);
  write_ggml(checkpoint, filters, path, {.matrix_type = &matrix_type});
}

}  // namespace fluister
