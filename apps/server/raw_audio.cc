#include "server/raw_audio.h"

#include <fstream>

#include "fluister/pcm_decoder.h"
#include "server/network/refusal.h"

namespace fluister::server {
namespace {

class RawAudio final : public AudioSource {
 public:
  explicit RawAudio(const std::filesystem::path& path)
      : file_(path, std::ios::binary), seconds_(static_cast<double>(file_size(path)) / (2 * kSampleRate)) {
    constexpr std::size_t kBytesOfSignature = 12;
    const std::string start = read_bytes(kBytesOfSignature);
    if (start.empty()) throw Refusal(400, "invalid_audio", "The file is empty.", "audio_file");
    if (starts_as_audio_file(start)) {
      throw Refusal(400, "invalid_audio",
                    "With encode=false the file must be raw samples, but it has a header. Leave that parameter out.",
                    "encode");
    }
    file_.clear();
    file_.seekg(0);
  }

  std::size_t read(std::span<float> samples) override {
    const std::vector<float> decoded = decoder_.add(read_bytes(2 * samples.size()));
    std::ranges::copy(decoded, samples.begin());
    return decoded.size();
  }
  std::optional<double> expected_seconds() const override { return seconds_; }

 private:
  std::string read_bytes(std::size_t most) {
    std::string bytes(most, '\0');
    bytes.resize(file_.read(bytes.data(), std::ssize(bytes)).gcount());
    if (file_.bad()) throw Refusal(500, "server_error", "The server cannot read the upload from its --tmp-dir.");
    return bytes;
  }

  std::ifstream file_;
  double seconds_;
  PcmDecoder decoder_{{}};  // At this rate, each sample in gives one sample out.
};

}  // namespace

std::unique_ptr<AudioSource> open_raw_audio(const std::filesystem::path& path) {
  return std::make_unique<RawAudio>(path);
}

}  // namespace fluister::server
