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

// Runs work on a device that is not trusted yet in a helper process, because a driver can crash or hang.
//
// The helper is the program `fluister`, started with kDeviceHelperFlag for a single job. The two processes exchange
// CBOR packets (helper_process.h). The helper first sends a greeting with its version, and the parent then sends the
// job. While it works, the helper sends JobMessages, and at the end either "finished" or an error, which the parent
// rethrows.
//
// The parent waits for each packet for at most the device time-out, times the factor in the latest JobStep. If the time
// runs out or the connection closes, the parent kills the helper and throws HelperLost. A helper that got SIGKILL from
// elsewhere counts as out of memory rather than as a faulty device, because the kernel's OOM killer sends that.
//
// If there is no helper program, if a sandbox forbids starting it, or if its greeting is wrong, the job runs in the
// calling process without this protection. A temporary shortage of processes or memory is an error instead.
namespace fluister {

struct DeviceJob {
  enum class Kind { probe, verify, benchmark };

  Kind kind;
  DeviceOptions device;
  std::optional<std::filesystem::path> model;  // Only for verify.
  Dimensions dimensions;                       // Only for benchmark.
  bool only_small_shapes = false;              // Only for verify.
  bool tests_conformer_ops = false;            // Only for benchmark.
};

// Announces the job's next step, so that a crash or a hang can be attributed to that step.
struct JobStep {
  std::string subject;
  std::string name;
  double done = 0;            // The fraction of the job that is finished before this step.
  double timeout_factor = 1;  // The step may take this multiple of the device time-out.
  // Set for a try of a kernel variant: see VariantListener. If the helper is lost during such a step, the job starts
  // again in a new helper, which skips that variant.
  std::string marker;
};

struct BenchmarkResult {
  // The estimated times for one window with the full model.
  double encode_seconds = 0;
  double decode_seconds = 0;
  std::vector<std::string> libraries;  // The shared libraries that the device loaded, including its driver.
};

// A job sends DeviceInfo once its device has started.
using JobMessage = std::variant<JobStep, DeviceInfo, Check, BenchmarkResult>;
using JobListener = std::function<void(JobMessage)>;
using JobRunner = void (*)(const DeviceJob& job, const JobListener& send, const Cancellation* cancellation);

// Compilation needs a longer time-out. Each of a GPU's dozen kernels may take seconds, CLBlast's kernels a minute, and
// an NPU's graph several minutes.
inline constexpr double kCompileTimeoutFactor = 6;

inline double timeout_factor_for(const DeviceInfo& device) {
  return device.has_fixed_shapes || device.kind != DeviceKind::cpu ? kCompileTimeoutFactor : 1;
}

// Creates the job's device. A GPU gets a longer time-out for this, because it compiles and tunes its kernels.
std::unique_ptr<Device> start_device(const DeviceJob& job, const JobListener& send);

// Runs a short self-test, and then times the graphs at the model's width. Throws if the device computes wrongly.
void run_benchmark_job(const DeviceJob& job, const JobListener& send, const Cancellation* cancellation);

// The helper crashed or hung (kind `device`), or it was killed (kind `out_of_memory`).
struct HelperLost : Error {
  using Error::Error;
};

// Runs `job` in the helper program that its options name, and passes the job's messages to `send`. If no helper can be
// used, this calls `before_running_in_process` and then `run`.
void run_isolated(const DeviceJob& job, JobRunner run, const JobListener& send, const Cancellation* cancellation,
                  const std::function<void()>& before_running_in_process = {});

// The helper's main function: receives one job, passes it to `run`, and sends back its messages or its error.
void serve_one_job(JobRunner run);

}  // namespace fluister
