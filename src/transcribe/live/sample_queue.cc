#include "transcribe/live/sample_queue.h"

#include <algorithm>

#include "audio/mel_stream.h"
#include "base/errors.h"

namespace fluister {

void SampleQueue::expect_open() const {
  if (finished_) fail(ErrorKind::invalid_argument, "The audio has been finished, so no more can be added.");
}

void SampleQueue::add_samples(std::span<const float> samples) {
  const std::lock_guard lock(mutex_);
  expect_open();
  expect_usable_samples(samples, samples_read_ + std::ssize(samples_));
  samples_.insert(samples_.end(), samples.begin(), samples.end());
  changed_.notify_all();
}

void SampleQueue::add_bytes(std::span<const std::byte> bytes) {
  const std::lock_guard lock(mutex_);
  expect_open();
  for (const std::byte byte : bytes) {
    if (!low_byte_) {
      low_byte_ = byte;
      continue;
    }
    const auto sample = static_cast<std::int16_t>(std::to_integer<int>(byte) << 8 | std::to_integer<int>(*low_byte_));
    samples_.push_back(static_cast<float>(sample) / 32768);
    low_byte_.reset();
  }
  changed_.notify_all();
}

void SampleQueue::finish() {
  const std::lock_guard lock(mutex_);
  finished_ = true;
  changed_.notify_all();
}

std::int64_t SampleQueue::samples_added() const {
  const std::lock_guard lock(mutex_);
  return samples_read_ + std::ssize(samples_);
}

SampleQueue::Contents SampleQueue::wait(std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest, [this] { return finished_ || !samples_.empty(); });
  return {samples_.size(), finished_};
}

std::size_t SampleQueue::read(std::span<float> samples) {
  std::unique_lock lock(mutex_);
  const std::ptrdiff_t count = std::min(std::ssize(samples), std::ssize(samples_));
  std::copy_n(samples_.begin(), count, samples.begin());
  samples_.erase(samples_.begin(), samples_.begin() + count);
  samples_read_ += count;
  lock.unlock();
  if (on_read_) on_read_(samples.first(count));
  return count;
}

}  // namespace fluister
