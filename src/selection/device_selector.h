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

// Which device each graph should run on: the one that is named, or for "auto" the fastest that is known to be correct.
class DeviceSelector final : public DeviceChooser {
 public:
  // It keeps the reference to `options`, and uses the callbacks and the cancellation that are there at each call.
  DeviceSelector(const ModelOptions& options, const Dimensions& dimensions, Merging of_the_model);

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

  bool is_ours() const { return encoder_ == kAutomaticDevice || decoder_ == kAutomaticDevice; }
  std::vector<Contender> contenders() const;
  Assignment choose(const MemoryNeeds& needs) const;
  void check_options() const;
  void explain() const;
  void add_candidate(const ForeignDevice& device);
  bool needs_test(const Candidate& candidate) const;
  void expect_good_conditions() const;
  void test_candidate(Candidate& candidate);
  TestResult measure(const ForeignDevice& device, std::vector<std::string>& watched_files);
  BenchmarkResult run_benchmark(const ForeignDevice& device, std::optional<DeviceInfo>& started) const;
  void report(const Candidate& candidate, const Listener& on_absence, const Listener& on_fault) const;

  const ModelOptions& options_;
  std::string encoder_;  // As they were named.
  std::string decoder_;
  Dimensions dimensions_;
  double cpu_encode_time_;  // As a share of that in a trial.
  MemoryNeeds needs_;
  TestCache cache_;
  std::list<Candidate> candidates_;  // None unless the choice is ours.
};

std::unique_ptr<DeviceChooser> make_device_selector(const ModelOptions& options, const Dimensions& dimensions,
                                                    Merging of_the_model);

}  // namespace fluister
