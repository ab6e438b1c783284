#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "fluister/speakers.h"
#include "speakers/pieces.h"

// Runs the networks on a stream of audio, on several threads.
//
// Each window is one task on a thread of its own. A task borrows a PieceFinder from the Networks, and waits if all are
// in use. So the number of finders limits both the busy threads and the memory, however many recordings share the
// networks. A recording has one more task than there are finders, so that no finder is idle while the recording waits
// for its oldest task. Results are taken in order, and no task depends on another, so the threads change nothing.
namespace fluister::speakers {

class Networks {
 public:
  // Each finder takes about 25 MB.
  static constexpr int kMaxThreads = 5;

  Networks(const SpeakerModelFiles& files, int threads);

  int threads() const { return threads_; }
  // As PieceFinder::find(). Thread-safe.
  std::vector<Piece> find_pieces(std::vector<float> samples, std::int64_t window, bool is_last);

 private:
  HostGraphs embedding_;
  HostGraphs segmentation_;
  int threads_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<PieceFinder>> idle_;  // One entry for each idle thread. It is null until its first use.
};

// Finds the pieces of one recording. It holds only the audio of the windows that are being worked on.
class PieceStream {
 public:
  // The arguments must outlive this object.
  PieceStream(Networks& networks, const Cancellation* cancellation)
      : networks_(networks), cancellation_(cancellation) {}

  // Blocks while the networks are behind.
  void add(std::span<const float> samples);
  // Returns all pieces, in the order of their windows.
  std::vector<Piece> finish();

 private:
  void start_window(bool is_last);
  void take_oldest_result();

  Networks& networks_;
  const Cancellation* cancellation_;
  std::int64_t window_ = 0;
  std::vector<float> samples_;  // From the start of `window_` on.
  std::deque<std::future<std::vector<Piece>>> tasks_;
  std::vector<Piece> pieces_;
};

}  // namespace fluister::speakers
