#pragma once

#include <string>

#include "fluister/device_options.h"
#include "runtime/assignment.h"

namespace fluister {

// Tells the dispatcher which devices to use. src/selection implements it.
class DeviceChooser {
 public:
  virtual ~DeviceChooser() = default;

  virtual Assignment best() const = 0;
  // The options with which to open one of the devices of best().
  virtual DeviceOptions options_for(const std::string& device) const = 0;
  // Throws if `device` was chosen because of a test that ran on other hardware.
  virtual void expect_as_tested(const DeviceInfo& device) const = 0;

  virtual bool has_untested_devices() const = 0;
  // Tests the devices that have no cached result, which takes seconds. It throws only if it is cancelled.
  virtual void test_devices() = 0;

  // Whether another device may take over if `device` fails. One that the user named is never replaced.
  virtual bool may_retire(const std::string& device) const = 0;
  // Leaves `device` out of best() for as long as this model is loaded.
  virtual void retire(const std::string& device) = 0;
  // Deletes the cached test result, so that a later run tests `device` again.
  virtual void forget(const std::string& device) const = 0;
};

}  // namespace fluister
