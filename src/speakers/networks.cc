#include "speakers/networks.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "base/processors.h"

namespace fluister::speakers {
namespace {

// Large enough for unscaled 32-bit integer samples, and small enough that a frame's power cannot overflow.
constexpr float kMaxSample = 1e10f;

}  // namespace

Networks::Networks(const SpeakerModelFiles& files, int threads)
    : embedding_(load_embedding(files.embedding)),
      segmentation_(load_segmentation(files.segmentation)),
      threads_(std::min(threads > 0 ? threads : usable_cores(), kMaxThreads)),
      idle_(threads_) {}

std::vector<Piece> Networks::find_pieces(std::vector<float> samples, std::int64_t window, bool is_last) {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return !idle_.empty(); });
  std::unique_ptr<PieceFinder> finder = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();
  const auto give_back = [this](std::unique_ptr<PieceFinder>* borrowed) {
    const std::scoped_lock held(mutex_);
    idle_.push_back(std::move(*borrowed));
    returned_.notify_one();
  };
  const std::unique_ptr<std::unique_ptr<PieceFinder>, decltype(give_back)> loan(&finder, give_back);
  if (!finder) finder = std::make_unique<PieceFinder>(segmentation_, embedding_);
  return finder->find(std::move(samples), window, is_last);
}

void PieceStream::add(std::span<const float> samples) {
  for (const float sample : samples) {
    // A full window is started only once a further sample shows that it is not the last.
    if (samples_.size() == kWindowSamples) start_window(false);
    samples_.push_back(std::isfinite(sample) ? std::clamp(sample, -kMaxSample, kMaxSample) : 0);
  }
}

std::vector<Piece> PieceStream::finish() {
  start_window(true);
  while (!tasks_.empty()) take_oldest_result();
  return std::move(pieces_);
}

void PieceStream::start_window(bool is_last) {
  if (std::ssize(tasks_) > networks_.threads()) take_oldest_result();
  try {
    tasks_.push_back(std::async(std::launch::async, &Networks::find_pieces, &networks_, samples_, window_++, is_last));
  } catch (const std::system_error& error) {
    fail_to_start_thread(error);
  }
  if (!is_last) samples_.erase(samples_.begin(), samples_.begin() + kHopSamples);
}

void PieceStream::take_oldest_result() {
  throw_if_cancelled(cancellation_);
  std::future<std::vector<Piece>> task = std::move(tasks_.front());
  tasks_.pop_front();
  std::ranges::move(task.get(), std::back_inserter(pieces_));
}

}  // namespace fluister::speakers
