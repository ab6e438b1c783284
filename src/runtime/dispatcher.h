#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/device_chooser.h"
#include "runtime/model_instance.h"

namespace fluister {

// A window's encoder output, on its way from the side device to the main one.
struct Encoding {
  std::vector<float> features;
  std::string device;
};

// Runs a model's encoder and decoder on their devices, and moves the work to another device when one fails.
//
// Placement. The main device decodes and encodes. There may also be a side device, which encodes a fixed share of the
// windows. The chooser names both, and is asked again before each window is encoded, because device tests that run
// during a long recording can change its answer. The dispatcher then loads a ModelInstance on each new device.
//
// Failover. If a call ends in a device error, a lack of memory or values that are not finite, and the chooser allows
// it, the device is retired and its instance is dropped. The call returns an empty result. The caller must then drop
// whatever it holds on that device and start the window again from encode(), which loads the next best device.
// Any other error is thrown.
//
// Threads. Any thread may call any function. There are three kinds of lock, which are taken in this order:
//  1. `mutex_` guards the choice of devices and the instances. It is held for a whole call, so calls take turns.
//     Only encode_on_side() runs without it, which lets the side device work while the main one decodes.
//  2. ModelInstance::lock() is held while a device is in use.
//  3. `status_mutex_` guards what callers poll. It is held only briefly, so status() never waits for a device.
class Dispatcher {
 public:
  // A snapshot of the devices in use.
  struct Status {
    Assignment assignment;
    bool overlaps = false;  // Whether the side device works at the same time as the main one.
    DeviceInfo encoder;     // That of a recording's first window.
    DeviceInfo decoder;
    std::optional<DeviceInfo> side;
    ModelInstance::Limits limits;  // Of the devices together.
    std::filesystem::path prepared_path;

    bool needs_whole_windows() const { return decoder.has_fixed_shapes || (side && side->has_fixed_shapes); }
  };
  struct Notice {
    std::string text;
    bool is_warning;
  };

  // The chooser keeps the reference that it is given, and uses the callbacks and the cancellation found there.
  using MakeChooser = std::function<std::unique_ptr<DeviceChooser>(const ModelOptions&)>;
  using LoadInstance = std::function<std::shared_ptr<ModelInstance>(const ModelOptions&)>;
  using RunEncoder = std::function<std::span<const float>(ModelInstance&)>;
  using TakeFeatures = std::function<void(const std::shared_ptr<ModelInstance>&, std::span<const float>)>;
  using RunDecoder = std::function<std::span<float>(ModelInstance&)>;

  // Loads the model on its first devices. The callbacks of `options` are called only during construction. Later
  // messages are queued for take_notices().
  Dispatcher(ModelOptions options, const MakeChooser& make_chooser, LoadInstance load_instance);

  // These four never wait for a device.
  Status status() const;
  std::vector<Notice> take_notices();
  // Gives the notices to the callbacks of `options`. Without an on_warning they stay queued for another caller.
  void pass_on_notices(const TranscribeOptions& options);
  // Whether that window of a recording should go to encode_on_side().
  bool is_for_side(std::int64_t window_index) const;

  // Call it before each window. Once the model has had more than 30 s of audio, it tests the untested devices.
  void consider_other_devices(int frames, const Cancellation* cancellation);

  struct Route {
    std::int64_t window_index = 0;
    const Encoding* encoding = nullptr;  // Set if encode_on_side() has done the window already.
    bool is_retry = false;               // Then the decoder should not have to wait for a side device.
  };

  // Whether the side device is the one that `route` leads to. It never waits for a device.
  bool encodes_on_side(const Route& route) const;

  // Encodes a window on the device that `route` leads to, and calls `take_features` with the main device's instance.
  // Returns the devices that were used, or none if one was lost.
  std::optional<Placement> encode(const Route& route, const RunEncoder& run_encoder, const TakeFeatures& take_features,
                                  const Cancellation* cancellation);

  // None if there is no side device any more. encode() will then run the encoder itself.
  std::optional<Encoding> encode_on_side(const RunEncoder& run_encoder);

  // Calls `run_decoder` with the main device's instance. Empty if that device is lost.
  std::span<float> decode(const RunDecoder& run_decoder);
  bool is_main(const ModelInstance* instance);

  // Calls `task(index)` on the main device's host threads.
  template <typename Task>
  void for_each(int count, const Task& task) {
    const std::lock_guard lock(mutex_);
    const std::unique_lock use = main_ ? main_->lock() : std::unique_lock<std::mutex>();
    ThreadPool& threads = main_ ? main_->device().threads() : this_thread_;
    threads.for_each(count, [&](int index, int) { task(index); });
  }

  // None if two devices are in use.
  std::optional<Ceilings> measure_ceilings();

 private:
  void queue_later_messages();
  void place(const Cancellation* cancellation);
  std::shared_ptr<ModelInstance> instance_on(const std::string& device);
  bool prepare(const Assignment& assignment);
  void publish_status(const Assignment& assignment);
  void retire(const std::string& device, const char* reason);
  template <typename Action>
  bool survives(const std::string& device, const Action& action);

  const LoadInstance load_instance_;
  ThreadPool this_thread_{1};

  mutable std::mutex status_mutex_;  // Guards the next three.
  Status status_;
  std::shared_ptr<ModelInstance> overlapping_;  // The side instance, if it works at the same time as the main one.
  std::vector<Notice> notices_;

  std::mutex mutex_;  // Guards all that follows.
  ModelOptions options_;
  std::unique_ptr<DeviceChooser> chooser_;
  // None from a device's failure until the next window. That device's instance is null meanwhile.
  std::optional<Assignment> assignment_;
  std::shared_ptr<ModelInstance> main_;
  std::shared_ptr<ModelInstance> side_;
  std::int64_t frames_so_far_ = 0;
};

}  // namespace fluister
