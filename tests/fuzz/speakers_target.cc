#include "base/errors.h"
#include "base/files.h"
#include "checkpoint/float_arrays.h"
#include "fuzz/targets.h"
#include "speakers/small_files.h"
#include "support/temporary_folder.h"

namespace fluister {
namespace {

enum class SpeakerInput : char { onnx, pickle, zip };

bool read_speaker_file(std::string_view input) try {
  static const TemporaryFolder folder;
  if (input.empty()) return false;
  const auto kind = static_cast<SpeakerInput>(static_cast<unsigned char>(input[0]) % 3);
  const std::filesystem::path path = folder.write("model", input.substr(1));
  if (kind == SpeakerInput::pickle) write_torch_file(path, input.substr(1));
  (kind == SpeakerInput::onnx ? read_onnx_initializers(path) : read_torch_state(path)).take("w", {1, 2});
  return true;
} catch (const Error&) {
  return false;
}

std::vector<std::string> speaker_seeds() {
  const TemporaryFolder folder;
  write_torch_file(folder / "model", small_pickle());
  return {static_cast<char>(SpeakerInput::onnx) + small_onnx(),
          static_cast<char>(SpeakerInput::pickle) + small_pickle(),
          static_cast<char>(SpeakerInput::zip) + read_file(folder / "model", 1 << 20)};
}

}  // namespace

const FuzzTarget kSpeakersTarget = {read_speaker_file, speaker_seeds};

}  // namespace fluister
