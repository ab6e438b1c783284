#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "fluister/audio.h"

namespace fluister {

// Passes samples from any thread to one reader. The reader must ask for no more than wait() has reported, because a
// short read means the end of the audio.
class SampleQueue final : public AudioSource {
 public:
  struct Contents {
    std::size_t count;
    bool is_all;
  };

  // `on_read` gets the samples of each read, on the reader's thread. It may be empty.
  explicit SampleQueue(std::function<void(std::span<const float>)> on_read = {}) : on_read_(std::move(on_read)) {}

  void add_samples(std::span<const float> samples);
  void add_bytes(std::span<const std::byte> bytes);
  void finish();

  std::int64_t samples_added() const;

  // Waits until there are samples, or no more can come.
  Contents wait(std::chrono::milliseconds longest);
  std::size_t read(std::span<float> samples) override;

 private:
  void expect_open() const;

  std::function<void(std::span<const float>)> on_read_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<float> samples_;
  std::int64_t samples_read_ = 0;
  std::optional<std::byte> low_byte_;
  bool finished_ = false;
};

}  // namespace fluister
