#pragma once

#include <set>
#include <string>

#include "backends/device_module.h"
#include "backends/kept_files.h"

namespace fluister::gpu {

// Remembers the kernel variants that brought a driver down, so that they are not tried again. A variant is named as in
// "products=matrices".
//
// A crash leaves no chance to record anything. So a marker file names each variant before it is tried, and is removed
// afterwards. A marker that is still there at the next start means that its variant failed.
class VariantLog {
 public:
  explicit VariantLog(const DeviceRequest& request) : request_(request) {}

  // Adds what earlier starts have recorded in `files`. The caller holds their lock from now until its last call.
  void open(const KeptFiles& files);

  bool has_failed(const std::string& variant) const { return failed_.contains(variant); }
  const std::string& last_failure() const { return last_failure_; }

  void begin(const std::string& variant) const;
  void end() const;
  // Like end(), for a variant that made the driver return an error.
  void fail(const std::string& variant, const std::string& message);

 private:
  void save(const std::string& variant);

  const DeviceRequest& request_;
  KeptFiles files_ = {{}, "", ""};
  std::set<std::string> failed_;
  std::string last_failure_;
};

}  // namespace fluister::gpu
