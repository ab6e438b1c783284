#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/devices/device_choice.h"
#include "engine/model_identity.h"
#include "engine/station.h"

namespace fluister {

// A window's features, on their way from one device to another.
struct Encoding {
  std::vector<float> features;
  std::string device;
};

// Gives each graph to its device, and finds another when that one fails. Threads that share it take turns, except that
// one may be in encode_aside().
class Dispatcher {
 public:
  // What is true of the devices now.
  struct Status {
    Assignment assignment;
    bool overlaps = false;  // Whether the side device is to work while the main one does.
    DeviceInfo encoder;     // Of a recording's first window.
    DeviceInfo decoder;
    std::optional<DeviceInfo> side;
    int batch_windows = 1;
    bool may_freeze_padding = false;
    bool can_merge_frames = false;  // On a device that encodes.
    int most_decoder_rows = 0;
    std::filesystem::path prepared_path;

    bool needs_whole_windows() const { return decoder.has_fixed_shapes || (side && side->has_fixed_shapes); }
  };
  struct Notice {
    std::string text;
    bool is_warning;
  };

  // The callbacks of `options` are used only here. What would go to them later is for take_notices().
  Dispatcher(const ModelDescription& model, Checkpoint checkpoint, const ModelOptions& options);

  // These never wait for a device.
  std::uint64_t model_fingerprint() const { return fingerprint_; }
  Status status() const;
  std::vector<Notice> take_notices();
  // Unless `options` has no on_warning: they then wait for a caller who listens.
  void pass_on_notices(const TranscribeOptions& options);
  // Whether that window of a recording is for encode_aside().
  bool is_aside(std::int64_t turn) const;

  // Before a window of so many mel frames: once there has been more work than a short clip, tries the untried devices.
  void consider_other_devices(int frames, const Cancellation* cancellation);

  struct Window {
    EncoderInput input;
    int hypotheses;
    std::int64_t turn = 0;               // As for Assignment::is_aside().
    const Encoding* encoding = nullptr;  // If it has been encoded aside.
    bool is_redone = false;              // Then the decoder should not have to wait for a side device.
  };

  // As Network::encode() and project(). `caches` are made anew unless they suit the window and the decoder.
  // Returns the devices that the window is on. None if one was lost: drop its caches, so that the next has room, and
  // call again.
  std::optional<Placement> encode(const Window& window, WindowCaches& caches, const Caller& caller);

  // As Network::encode(), on the side device. None if there is none any more: encode() then does it.
  std::optional<Encoding> encode_aside(const EncoderInput& input, const Caller& caller);

  // As Network::decode(). Empty if a window's device is no longer the decoder: it must then be encoded again.
  std::span<float> decode(std::span<const WindowRows> windows, Buffer& logits, const Caller& caller);
  // Likewise, as Network::align().
  std::span<float> align(const WindowRows& window, Buffer& scores, const Caller& caller);
  bool is_on_decoder(const WindowCaches& caches);

  // Calls `task(index)` on the decoder's threads.
  template <typename Task>
  void for_each(int count, const Task& task) {
    const std::lock_guard lock(mutex_);
    const std::unique_lock use = main_ ? main_->take_turn() : std::unique_lock<std::mutex>();
    ThreadPool& threads = main_ ? main_->device->threads() : this_thread_;
    threads.for_each(count, [&](int index, int) { task(index); });
  }

  // None if the graphs are on two devices.
  std::optional<Ceilings> measure_ceilings();

 private:
  void queue_later_messages();
  void place(const Cancellation* cancellation);
  std::shared_ptr<Station> station_on(const std::string& device);
  bool prepare(const Assignment& assignment);
  void publish_status(const Assignment& assignment);
  void retire(const std::string& device, const char* reason);
  template <typename Action>
  bool survives(const std::string& device, const Action& action);
  template <typename Action>
  std::span<float> run_on_decoder(std::span<const WindowRows> windows, const Action& action);

  const ModelDescription& model_;
  const Checkpoint checkpoint_;
  const std::uint64_t fingerprint_ = fingerprint_of(checkpoint_);
  ThreadPool this_thread_{1};

  mutable std::mutex news_mutex_;  // Guards the next three.
  Status status_;
  std::shared_ptr<Station> overlapping_;  // The side station, if it has a thread of its own.

  std::vector<Notice> notices_;

  std::mutex mutex_;  // Guards all that follows.
  ModelOptions options_;
  DeviceChoice choice_;
  // None from a device's failure until the next window, and that device's station is null.
  std::optional<Assignment> assignment_;
  std::shared_ptr<Station> main_;
  std::shared_ptr<Station> side_;
  std::int64_t frames_so_far_ = 0;
};

}  // namespace fluister
