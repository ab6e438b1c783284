#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/devices.h"
#include "fluister/model.h"
#include "runtime/device_chooser.h"
#include "selection/jobs.h"
#include "selection/test_cache.h"

namespace fluister {

// What the choice of devices needs to know about a model.
struct ModelProfile {
  Dimensions dimensions;  // Those of the Whisper model that the devices are timed on.
  Merging merging = Merging::off;
  // Then only some GPUs can encode, and cpu decodes: a transducer's steps are too small for a GPU.
  bool is_conformer = false;
};

ModelProfile conformer_profile(int width, int layers);

// Chooses the devices for a model's encoder and decoder. A device that the user named is used as it is. For "auto", the
// choice is the fastest combination of the devices that are known to compute correctly.
//
// Construction only reads cached test results (test_cache.h) and calls no driver, so a short clip starts at once, on
// cpu if nothing is cached. The dispatcher calls test_devices() when the cost is justified: after 30 s of audio, at the
// start of a server or live session, or on request. Each untested device then runs a self-test and a short benchmark in
// a helper process (jobs.h), and cpu runs the same benchmark for comparison. A GPU, or any device that might win, is
// measured twice. The result is one of:
//
// absent: the device did not start. That is normal, so it is only traced.
//
// faulty: the device computed wrongly, crashed or hung. The user gets a warning, and a note in later runs.
//
// correct: the device has speeds relative to cpu, from which runtime/assignment.h picks the combination.
//
// A test that is cancelled or runs out of memory says nothing about the device, so nothing is cached and a later run
// tries again. If a chosen device fails during transcription, the dispatcher retires it and calls best() again.
//
// This class has no lock. The dispatcher serializes all calls.
class DeviceSelector final : public DeviceChooser {
 public:
  // Keeps a reference to `options`. Each call uses the callbacks and the cancellation that `options` has at that time.
  DeviceSelector(const ModelOptions& options, const ModelProfile& model);

  Assignment best() const override { return choose(needs_); }
  DeviceOptions options_for(const std::string& device) const override;
  void expect_as_tested(const DeviceInfo& device) const override;
  bool has_untested_devices() const override;
  void test_devices() override;
  bool may_retire(const std::string& device) const override;
  void retire(const std::string& device) override;
  void forget(const std::string& device) const override;

 private:
  using Listener = std::function<void(std::string_view)>;
  struct Candidate {
    ForeignDevice device;
    std::optional<TestResult> result;
  };

  bool is_automatic() const { return encoder_ == kAutomaticDevice || decoder_ == kAutomaticDevice; }
  std::vector<DeviceCosts> device_costs() const;
  Assignment choose(const MemoryNeeds& needs) const;
  void check_options() const;
  void note_constraints() const;
  void add_candidate(const ForeignDevice& device);
  bool needs_test(const Candidate& candidate) const;
  void check_test_preconditions() const;
  void test_candidate(Candidate& candidate);
  TestResult measure(const ForeignDevice& device, std::vector<std::string>& watched_files);
  BenchmarkResult run_benchmark(const ForeignDevice& device, std::optional<DeviceInfo>& started) const;
  void report(const Candidate& candidate, const Listener& on_fault) const;

  const ModelOptions& options_;
  ModelProfile model_;
  std::string encoder_;  // The names that the user gave, which may be "auto".
  std::string decoder_;
  double cpu_encode_time_;  // cpu's real encoding time, relative to its time in the benchmark.
  MemoryNeeds needs_;
  TestCache cache_;
  std::list<Candidate> candidates_;  // Empty unless the encoder or the decoder is "auto".
};

std::unique_ptr<DeviceChooser> make_device_selector(const ModelOptions& options, const Dimensions& dimensions,
                                                    Merging model_merging);

}  // namespace fluister
