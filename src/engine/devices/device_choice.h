#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "backends/devices.h"
#include "engine/devices/assignment.h"
#include "engine/devices/jobs.h"
#include "engine/devices/verdict_store.h"
#include "fluister/model.h"

namespace fluister {

// Which device each graph should run on: the one that is named, or for "auto" the fastest that is known to be correct.
class DeviceChoice {
 public:
  // It keeps `options`, and uses the callbacks and the cancellation that those have at each call.
  DeviceChoice(const ModelOptions& options, const Dimensions& dimensions, Merging of_the_model);

  Assignment best() const { return choose(needs_); }
  // For one of the devices of best().
  DeviceOptions options_for(const std::string& device) const;

  bool has_untried() const;
  // Tests those without a verdict, which takes seconds. It throws only if it is cancelled.
  void try_devices();

  // Whether another can take over if `device` fails.
  bool may_retire(const std::string& device) const;
  // For as long as this model is loaded.
  void retire(const std::string& device);

  // Throws if the verdict that it was chosen for is on other hardware.
  void expect_as_tested(const DeviceInfo& device) const;
  // So that a later run tests it again.
  void forget(const std::string& device) const;

 private:
  using Listener = std::function<void(std::string_view)>;
  struct Rival {
    ForeignDevice device;
    std::optional<Verdict> verdict;
  };

  bool is_ours() const { return encoder_ == kAutomaticDevice || decoder_ == kAutomaticDevice; }
  std::vector<Contender> contenders() const;
  Assignment choose(const MemoryNeeds& needs) const;
  void check_options() const;
  void explain() const;
  void add_rival(const ForeignDevice& device);
  bool needs_trial(const Rival& rival) const;
  void expect_good_conditions() const;
  void try_device(Rival& rival);
  Verdict judge(const ForeignDevice& device, std::vector<std::string>& witnesses);
  TrialResult run_trial(const ForeignDevice& device, std::optional<DeviceInfo>& started) const;
  void report(const Rival& rival, const Listener& on_absence, const Listener& on_fault) const;

  const ModelOptions& options_;
  std::string encoder_;  // As they were named.
  std::string decoder_;
  Dimensions dimensions_;
  double cpu_encode_time_;  // As a share of that in a trial.
  MemoryNeeds needs_;
  VerdictStore store_;
  std::list<Rival> rivals_;  // None unless the choice is ours.
};

}  // namespace fluister
