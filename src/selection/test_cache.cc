#include "selection/test_cache.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backends/cpu/instruction_sets.h"
#include "base/checksum.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/system.h"

namespace fluister {

NLOHMANN_JSON_SERIALIZE_ENUM(TestResult::Kind, {{TestResult::Kind::absent, "absent"},
                                                {TestResult::Kind::faulty, "faulty"},
                                                {TestResult::Kind::correct, "correct"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestResult, kind, reason, encode_speed, decode_speed, cpu_decode_time, is_gpu,
                                   value_bytes, hardware, shares_memory, memory, has_next)

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uint64_t kMaxFileBytes = 1 << 20;

// The key includes the kernel's version, because part of a GPU's driver is in the kernel.
std::string version_key() { return fmt::format("fluister {} on {}", FLUISTER_VERSION, system_release()); }

std::string stamp_text(const std::string& path) {
  const FileStamp stamp = stamp_of_file(path);
  return fmt::format("{} {}", stamp.size, stamp.time);
}

}  // namespace

TestCache::TestCache(const fs::path& cache_folder, const DeviceOptions& options, const Dimensions& dimensions)
    : folder_(cache_folder.empty() ? fs::path() : cache_folder / "devices"),
      conditions_(fmt::format("{}, {}, {}, {} threads, {} wide, {} + {} layers", cpu::processor_name(),
                              options.instruction_set, options.precision ? precision_name(*options.precision) : "",
                              thread_count(options), dimensions.encoder.width, dimensions.encoder.layers,
                              dimensions.decoder.layers)),
      gpus_(gpu_census()) {}

fs::path TestCache::file_of(const ForeignDevice& device) const {
  std::string key = conditions_ + device.file.string() + gpus_;
  // These variables decide which library and driver a device loads.
  for (const char* variable : {"LD_LIBRARY_PATH", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "RUSTICL_ENABLE",
                               "VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES", "CUDA_VISIBLE_DEVICES"}) {
    if (const std::string value = environment_variable(variable); !value.empty())
      key += fmt::format(" {}={}", variable, value);
  }
  std::string name = device.name;
  std::replace(name.begin(), name.end(), ':', '-');
  return folder_ / fmt::format("{}-{:016x}.json", name, checksum(key));
}

void TestCache::expect_writable() const {
  create_cache_folder(folder_);
  const AtomicFile never_committed(folder_ / "result.json");
}

std::optional<TestResult> TestCache::find(const ForeignDevice& device) const {
  if (folder_.empty()) return std::nullopt;
  try {
    const Json json = Json::parse(read_file(file_of(device), kMaxFileBytes));
    if (json.at("version") != version_key()) return std::nullopt;
    for (const auto& [path, stamp] : json.at("watched_files").items()) {
      if (stamp != stamp_text(path)) return std::nullopt;
    }
    return json.at("result").get<TestResult>();
  } catch (const Error&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void TestCache::store(const ForeignDevice& device, const TestResult& result,
                      const std::vector<std::string>& watched_files) const {
  create_cache_folder(folder_);
  Json json = {{"version", version_key()}, {"for", conditions_}, {"result", result}, {"watched_files", Json::object()}};
  for (const std::string& path : watched_files) json["watched_files"][path] = stamp_text(path);
  AtomicFile file(file_of(device));
  file.write(json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
  file.commit();
}

void TestCache::forget(const ForeignDevice& device) const {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove(file_of(device), ignored);
}

}  // namespace fluister
