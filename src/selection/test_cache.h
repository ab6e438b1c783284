#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backends/devices.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// What a trial found out about a device.
struct TestResult {
  enum class Kind { absent, faulty, correct };

  Kind kind = Kind::absent;
  std::string reason;  // Unless it is correct.
  // As multiples of the cpu device's.
  double encode_speed = 0;
  double decode_speed = 0;
  double cpu_decode_time = 1;  // For a window, as a multiple of its time for encoding.

  bool is_gpu = false;
  int value_bytes = 1;  // At its precision.
  // As in DeviceInfo.
  std::string hardware;
  bool shares_memory = true;
  std::uint64_t memory = 0;
  bool has_next = false;
};

// A file for each device, module, size of model, CPU and choice of options. Finding one takes no call into a driver.
class TestCache {
 public:
  // With an empty `cache_folder`, nothing is kept.
  TestCache(const std::filesystem::path& cache_folder, const DeviceOptions& options, const Dimensions& dimensions);

  // Throws if nothing could be kept.
  void expect_writable() const;

  // None also if it is damaged, another release made it, or one of its watched_files has changed.
  std::optional<TestResult> find(const ForeignDevice& device) const;
  // It holds as long as the files `watched_files` stay as they are, or stay missing. Throws if it cannot be written.
  void keep(const ForeignDevice& device, const TestResult& result, const std::vector<std::string>& watched_files) const;
  void forget(const ForeignDevice& device) const;

 private:
  std::filesystem::path file_of(const ForeignDevice& device) const;

  std::filesystem::path folder_;
  std::string circumstances_;
  std::string gpus_;
};

}  // namespace fluister
