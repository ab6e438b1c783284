#include <algorithm>
#include <utility>

#include "fluister/audio.h"

namespace fluister {
namespace {

class MemoryAudio final : public AudioSource {
 public:
  explicit MemoryAudio(std::vector<float> samples) : own_(std::move(samples)), samples_(own_) {}
  explicit MemoryAudio(std::span<const float> samples) : samples_(samples) {}

  std::size_t read(std::span<float> samples) override {
    const std::size_t count = std::min(samples.size(), samples_.size() - taken_);
    std::copy_n(samples_.begin() + static_cast<std::ptrdiff_t>(taken_), count, samples.begin());
    taken_ += count;
    return count;
  }

  std::optional<double> expected_seconds() const override { return static_cast<double>(samples_.size()) / kSampleRate; }

 private:
  std::vector<float> own_;
  std::span<const float> samples_;
  std::size_t taken_ = 0;
};

}  // namespace

std::unique_ptr<AudioSource> audio_from_samples(std::vector<float> samples) {
  return std::make_unique<MemoryAudio>(std::move(samples));
}

std::unique_ptr<AudioSource> view_samples(std::span<const float> samples) {
  return std::make_unique<MemoryAudio>(samples);
}

}  // namespace fluister
