#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backends/devices.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// The result of a device's self-test and benchmark.
struct TestResult {
  enum class Kind { absent, faulty, correct };

  Kind kind = Kind::absent;
  std::string reason;  // Why the device is absent or faulty.
  // Speeds relative to the cpu device.
  double encode_speed = 0;
  double decode_speed = 0;
  double cpu_decode_time = 1;  // cpu's time to decode a window, divided by its time to encode one.

  bool is_gpu = false;
  int value_bytes = 1;  // The size of one weight at the device's precision.
  // These are copied from DeviceInfo.
  std::string hardware;
  bool shares_memory = true;
  std::uint64_t memory = 0;
  bool has_next = false;
};

// Caches test results on disk, so that a device is tested once rather than in every run. A lookup calls no driver.
//
// Each result is a JSON file in the folder "devices" of the cache. The file's name is a hash of everything that affects
// the result: the device and its module, the model's size, the CPU, the GPUs present, the precision, the instruction
// set, the number of threads, and the environment variables that select drivers. The file also records the versions of
// fluister and of the kernel, and the size and time of some watched files, usually the libraries that the device
// loaded. If any of those has changed, the result is ignored and the device is tested again.
//
// Files are replaced atomically, so concurrent processes need no lock. The last writer wins.
class TestCache {
 public:
  // With an empty `cache_folder`, nothing is cached.
  TestCache(const std::filesystem::path& cache_folder, const DeviceOptions& options, const Dimensions& dimensions);

  // Throws if results cannot be written.
  void expect_writable() const;

  // Returns nothing if the result is missing, damaged or out of date.
  std::optional<TestResult> find(const ForeignDevice& device) const;
  // Stores a result that stays valid until one of `watched_files` changes, appears or disappears. Throws on failure.
  void store(const ForeignDevice& device, const TestResult& result,
             const std::vector<std::string>& watched_files) const;
  void forget(const ForeignDevice& device) const;

 private:
  std::filesystem::path file_of(const ForeignDevice& device) const;

  std::filesystem::path folder_;
  std::string conditions_;
  std::string gpus_;
};

}  // namespace fluister
