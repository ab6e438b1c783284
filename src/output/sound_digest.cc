#include "fluister/sound_digest.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/checksum.h"

namespace fluister {
namespace {

// Hashed in place of each sample between two clips. No audio decoder produces this value.
constexpr float kSampleOutsideClips = std::numeric_limits<float>::max();

// Rounded down to 10 ms, since the engine cuts clips at mel frames and need not read beyond that.
std::int64_t sample_at(double seconds) {
  constexpr double kMaxSeconds = 1e12;
  return static_cast<std::int64_t>(std::floor(std::min(seconds, kMaxSeconds) * 100)) * (kSampleRate / 100);
}

}  // namespace

// Collects the samples second by second, so that the hashes do not depend on the sizes of the reads.
class SoundDigest::Watcher final : public AudioSource {
 public:
  Watcher(AudioSource& audio, SoundDigest& digest) : audio_(audio), digest_(digest) {}

  std::size_t read(std::span<float> samples) override {
    const std::size_t count = audio_.read(samples);
    add(samples.first(count));
    if (count < samples.size()) finish();
    return count;
  }

  std::optional<double> expected_seconds() const override { return audio_.expected_seconds(); }
  int channels() const override { return audio_.channels(); }
  std::vector<TimeRange> lost_spans() const override { return audio_.lost_spans(); }
  std::vector<SoundTrack> tracks() const override { return audio_.tracks(); }
  int track() const override { return audio_.track(); }

  bool is_finished() const { return clip_ == digest_.clips_.size(); }

 private:
  void add(std::span<const float> samples) {
    while (!is_finished()) {
      const TimeRange& clip = digest_.clips_[clip_];
      const bool is_inside = position_ >= sample_at(clip.start);
      const std::int64_t until_boundary = sample_at(is_inside ? clip.end : clip.start) - position_;
      if (until_boundary <= 0) {
        if (++clip_ == digest_.clips_.size()) end_second();
        continue;
      }
      if (samples.empty()) return;
      const auto count =
          std::min<std::int64_t>({std::ssize(samples), until_boundary, kSampleRate - std::ssize(second_)});
      if (is_inside) second_.insert(second_.end(), samples.begin(), samples.begin() + count);
      if (!is_inside) second_.insert(second_.end(), count, kSampleOutsideClips);
      samples = samples.subspan(count);
      position_ += count;
      if (std::ssize(second_) == kSampleRate) end_second();
    }
  }

  void finish() {
    end_second();
    clip_ = digest_.clips_.size();
  }

  // Audio without any samples gets a hash too.
  void end_second() {
    std::vector<std::uint64_t>& hashes = digest_.hashes_;
    if (second_.empty() && !hashes.empty()) return;
    hashes.push_back(checksum(std::as_bytes(std::span(second_)), hashes.empty() ? 0 : hashes.back()));
    second_.clear();
  }

  AudioSource& audio_;
  SoundDigest& digest_;
  std::vector<float> second_;
  std::int64_t position_ = 0;
  std::size_t clip_ = 0;  // The index of the first clip that has not ended.
};

SoundDigest::SoundDigest(std::vector<TimeRange> clips) : clips_(std::move(clips)) {
  if (clips_.empty()) clips_.push_back({0, std::numeric_limits<double>::infinity()});
}

std::unique_ptr<AudioSource> SoundDigest::watch(AudioSource& audio) { return std::make_unique<Watcher>(audio, *this); }

void SoundDigest::read(AudioSource& audio) {
  Watcher watcher(audio, *this);
  std::vector<float> samples(kSampleRate);
  while (!watcher.is_finished()) watcher.read(samples);
}

}  // namespace fluister
