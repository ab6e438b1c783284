#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fluister/devices.h"
#include "fluister/error.h"
#include "graph/device.h"
#include "whisper/formats/whisper_checkpoint.h"

// Work with a device that is not trusted yet, and what that work tells as it goes.
namespace fluister {

struct DeviceJob {
  enum class Kind { probe, verify, benchmark };

  Kind kind;
  DeviceOptions device;
  std::optional<std::filesystem::path> model;  // Of verify.
  Dimensions dimensions;                       // Of a trial.
  bool only_small_shapes = false;              // Of verify.
};

// What it is about to do, so that a crash can be blamed on that.
struct JobStep {
  std::string subject;
  std::string name;
  double done = 0;      // The share of the job before it.
  double patience = 1;  // As a multiple of the device's time-out.
};

struct BenchmarkResult {
  // Estimates for a window of the whole model.
  double encode_seconds = 0;
  double decode_seconds = 0;
  std::vector<std::string> libraries;  // Those that the device loaded, its driver among them.
};

// The DeviceInfo comes once the device has started.
using JobMessage = std::variant<JobStep, DeviceInfo, Check, BenchmarkResult>;
using JobListener = std::function<void(JobMessage)>;
using JobRunner = void (*)(const DeviceJob& job, const JobListener& tell, const Cancellation* cancellation);

// Each of a GPU's dozen kernels may take seconds to compile, CLBlast's a minute, and an NPU's graph minutes.
inline constexpr double kPatienceWithCompiling = 6;

inline double patience_with(const DeviceInfo& device) {
  return device.has_fixed_shapes || device.kind != DeviceKind::cpu ? kPatienceWithCompiling : 1;
}

// Makes the job's device, and gives a GPU the time to compile and time its kernels.
std::unique_ptr<Device> start_device(const DeviceJob& job, const JobListener& tell);

// A short self-test, and a timing at the model's width. Throws if the device computes wrongly.
void run_benchmark_job(const DeviceJob& job, const JobListener& tell, const Cancellation* cancellation);

// The helper crashed or hung; or it was killed, which counts as running out of memory.
struct HelperLost : Error {
  using Error::Error;
};

// Runs `job` in the helper that its options name, where a crash or a hang becomes HelperLost. If there is none, or
// it cannot be started, `before_risk` is called and `run` does the job in this process.
void run_isolated(const DeviceJob& job, JobRunner run, const JobListener& tell, const Cancellation* cancellation,
                  const std::function<void()>& before_risk = {});

// The helper's side: takes one job from the parent, gives it to `run`, and sends back its messages or its error.
void serve_one_job(JobRunner run);

}  // namespace fluister
