#include "audio/mel_stream.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "audio/mel_filters.h"
#include "audio/real_fft.h"
#include "base/errors.h"

namespace fluister {
namespace {

// A frame is centred on its first sample, and reaches this far to either side.
constexpr int kReach = kFftSize / 2;
// Large enough to accept unscaled 32-bit integer samples, and small enough that a frame's power cannot overflow.
constexpr float kLargestSample = 1e10f;
constexpr float kMinPower = 1e-10f;
constexpr float kDecadesKept = 8.0f;

constexpr float kNemoPreEmphasis = 0.97f;
constexpr float kNemoAddedPower = 0x1p-24f;

// Turns one frame's samples into the power of each mel bin.
class MelTransform {
 public:
  MelTransform(int mel_bins, MelKind kind) : fft_size_(kind == MelKind::nemo ? kNemoFftSize : kFftSize) {
    const int period = kind == MelKind::nemo ? kFftSize - 1 : kFftSize;
    const int frequency_bins = fft_size_ / 2 + 1;
    for (int i = 0; i < kFftSize; ++i) {
      hann_[i] = static_cast<float>(0.5 - 0.5 * std::cos(2.0 * std::numbers::pi * i / period));
    }
    const std::vector<float> dense = mel_filters(mel_bins, fft_size_);
    const auto is_used = [](float weight) { return weight > 0.0f; };
    for (auto row = dense.begin(); row != dense.end(); row += frequency_bins) {
      const auto first = std::find_if(row, row + frequency_bins, is_used);
      filters_.push_back({first - row, {first, std::find_if_not(first, row + frequency_bins, is_used)}});
    }
  }

  std::size_t mel_bins() const { return filters_.size(); }

  // From kFftSize samples to mel_bins() powers.
  void apply(const float* samples, float* mel) {
    std::array<float, kNemoFftSize / 2 + 1> power;
    fft_.power_spectrum(samples, hann_, power.data());
    for (const Filter& filter : filters_) {
      *mel++ = std::inner_product(filter.weights.begin(), filter.weights.end(), power.begin() + filter.first_bin, 0.0f);
    }
  }

 private:
  // A triangular filter. Only its few non-zero weights are stored.
  struct Filter {
    std::ptrdiff_t first_bin;
    std::vector<float> weights;
  };

  int fft_size_;
  RealFft fft_{fft_size_};
  std::array<float, kFftSize> hann_{};
  std::vector<Filter> filters_;
};

// A view that slides forward over the audio, which is silent after its end. Before its start, it is mirrored for
// Whisper and silent for NeMo.
class PaddedSamples {
 public:
  PaddedSamples(AudioSource& source, MelKind kind) : source_(source), kind_(kind) {}

  std::int64_t samples_read() const { return samples_read_; }

  // `start` is at least -kReach, and never decreases between calls. The result is valid until the next call.
  const float* view(std::int64_t start, std::size_t count) {
    if (start_ == -kReach && held_.empty()) read_start();
    drop_before(start);
    if (held_.size() < count) {
      const std::size_t old_size = held_.size();
      held_.resize(count);
      read(std::span(held_).subspan(old_size));
    }
    return held_.data();
  }

 private:
  void read_start() {
    held_.resize(2 * kReach + 1);
    read(std::span(held_).subspan(kReach));
    if (kind_ == MelKind::whisper) std::reverse_copy(held_.begin() + kReach + 1, held_.end(), held_.begin());
  }

  void drop_before(std::int64_t start) {
    held_.erase(held_.begin(), held_.begin() + std::min<std::int64_t>(start - start_, std::ssize(held_)));
    start_ = start;
    std::array<float, 4096> skipped;
    while (!ended_ && samples_read_ < start) {
      read(std::span(skipped).first(std::min<std::int64_t>(start - samples_read_, std::ssize(skipped))));
    }
  }

  void read(std::span<float> samples) {
    const std::size_t count = ended_ ? 0 : source_.read(samples);
    ended_ = count < samples.size();
    std::fill(samples.begin() + count, samples.end(), 0.0f);
    expect_usable_samples(samples.first(count), samples_read_);
    samples_read_ += static_cast<std::int64_t>(count);
    if (kind_ != MelKind::nemo) return;
    for (float& sample : samples.first(count)) {
      const float previous = std::exchange(last_sample_, sample);
      sample -= kNemoPreEmphasis * previous;
    }
  }

  AudioSource& source_;
  MelKind kind_;
  float last_sample_ = 0;
  std::vector<float> held_;
  std::int64_t start_ = -kReach;  // The position of held_[0].
  std::int64_t samples_read_ = 0;
  bool ended_ = false;
};

// Computes (log10(power) + 4) / 4 through log2, which is the fastest logarithm in C libraries.
float mel_value_of(float power) {
  constexpr auto kScale = static_cast<float>(std::numbers::ln2 / std::numbers::ln10 / 4.0);
  return std::log2(power) * kScale + 1.0f;
}

void to_floored_logarithm(std::span<float> powers, float largest) {
  const float floor = std::max(kMinPower, largest * std::pow(10.0f, -kDecadesKept));
  for (float& power : powers) power = mel_value_of(std::max(power, floor));
}

}  // namespace

void expect_usable_samples(std::span<const float> samples, std::int64_t position) {
  const auto is_usable = [](float sample) { return std::abs(sample) <= kLargestSample; };
  if (const auto bad = std::find_if_not(samples.begin(), samples.end(), is_usable); bad != samples.end()) {
    fail(ErrorKind::bad_audio, "The audio has a sample of {} at {:.2f} s. Samples should lie between -1 and 1.", *bad,
         static_cast<double>(position + (bad - samples.begin())) / kSampleRate);
  }
}

struct MelStream::State {
  State(AudioSource& source, int mel_bins, MelKind kind) : samples(source, kind), transform(mel_bins, kind) {}

  const float* view(std::int64_t from, std::int64_t frames) {
    if (from < first_frame) {
      fail(ErrorKind::invalid_argument, "Audio is read as a stream, so it cannot go back from frame {} to frame {}.",
           first_frame, from);
    }
    first_frame = from;
    return samples.view(from * kSamplesPerFrame - kReach, (frames - 1) * kSamplesPerFrame + kFftSize);
  }

  PaddedSamples samples;
  MelTransform transform;
  std::int64_t first_frame = 0;
  float largest_power = 0;  // The maximum that set the floor of the previous window.
};

MelStream::MelStream(AudioSource& source, int mel_bins, MelKind kind)
    : mel_bins_(mel_bins), kind_(kind), state_(std::make_unique<State>(source, mel_bins, kind)) {}

MelStream::~MelStream() = default;

int MelStream::read_window(std::int64_t first_frame, std::span<float> window) {
  const std::size_t mel_bins = state_->transform.mel_bins();
  if (window.empty() || window.size() % mel_bins != 0) {
    fail(ErrorKind::invalid_argument, "A mel window of {} values is not a whole number of frames of {} bins.",
         window.size(), mel_bins);
  }
  const auto capacity = static_cast<std::int64_t>(window.size() / mel_bins);
  const float* samples = state_->view(first_frame, capacity);
  const auto frames = std::clamp<std::int64_t>(samples_read() / kSamplesPerFrame - first_frame, 0, capacity);
  for (std::int64_t frame = 0; frame < frames; ++frame) {
    state_->transform.apply(samples + frame * kSamplesPerFrame, &window[frame * mel_bins]);
  }
  const std::span powers = window.first(frames * mel_bins);
  if (kind_ == MelKind::nemo) {
    for (float& power : powers) power = std::log(power + kNemoAddedPower);
  } else {
    float largest = frames < capacity ? state_->largest_power : 0.0f;
    for (const float power : powers) largest = std::max(largest, power);
    state_->largest_power = largest;
    to_floored_logarithm(powers, largest);
  }
  std::fill(window.begin() + frames * mel_bins, window.end(), 0.0f);
  return static_cast<int>(frames);
}

void MelStream::fetch(std::int64_t first_frame, int frames) { state_->view(first_frame, frames); }

std::int64_t MelStream::samples_read() const { return state_->samples.samples_read(); }

std::vector<float> mel_of(std::vector<float> samples, int mel_bins, MelKind kind) {
  std::vector<float> mel(samples.size() / kSamplesPerFrame * mel_bins);
  if (!mel.empty()) MelStream(*audio_from_samples(std::move(samples)), mel_bins, kind).read_window(0, mel);
  return mel;
}

float silence_beside(std::span<const float> mel) {
  const float least = mel_value_of(kMinPower);
  return mel.empty() ? least : std::max(least, *std::ranges::max_element(mel) - kDecadesKept / 4);
}

}  // namespace fluister
