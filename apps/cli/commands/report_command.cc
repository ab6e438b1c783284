#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <future>
#include <thread>

#include "commands/anonymous_text.h"
#include "commands/device_report.h"
#include "downloads.h"
#include "fluister/error.h"
#include "fluister/output.h"
#include "model_loading.h"
#include "text_table.h"
#include "this_process.h"
#include "timing_table.h"

namespace fluister::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr std::string_view kTitle = "# fluister report";
constexpr const char* kShape = "small";

// A cancellation that is requested after a time, or when the user interrupts.
class TimeLimit {
 public:
  explicit TimeLimit(Seconds limit)
      : watcher_(std::async(std::launch::async, [this, end = Clock::now() + limit] {
          while (!is_over_ && !interruption().requested() && Clock::now() < end)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
          cancellation_.request();
        })) {}
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit() { is_over_ = true; }

  const Cancellation* cancellation() const { return &cancellation_; }

 private:
  Cancellation cancellation_;
  std::atomic<bool> is_over_ = false;
  std::future<void> watcher_;
};

// The file is written before and after each section. So if a driver brings the program down, the file says where.
class Report {
 public:
  Report(const ReportCommand& command, Console& console)
      : path_(command.output),
        console_(console),
        end_(Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(command.seconds))) {
    std::string first_line;
    if (std::getline(std::ifstream(path_), first_line) && first_line != kTitle)
      throw Error(ErrorKind::file,
                  fmt::format("{} is not an earlier report. Name another file with -o.", path_.string()));
    add(fmt::format("{}\n\nfluister {} on {}\n", kTitle, FLUISTER_VERSION, system_version()));
  }

  void add(std::string_view text) {
    text_ += without_folders(text);
    write_file(path_, text_);
  }

  // Calls `test(cancellation)`, which gets `share` of the time that is left. Returns false if it threw.
  template <typename Test>
  bool add_section(const std::string& title, double share, const Test& test) {
    add(fmt::format("\n## {}\n\n", title));
    console_.begin({.label = title});
    const Seconds allowed = (end_ - Clock::now()) * share;
    bool has_finished = false;
    try {
      const TimeLimit limit(allowed);
      test(limit.cancellation());
      has_finished = true;
    } catch (const Error& error) {
      if (interruption().requested() || error.kind() == ErrorKind::invalid_argument) throw;
      has_failures_ = has_failures_ || error.kind() != ErrorKind::cancelled;
      add(error.kind() == ErrorKind::cancelled
              ? fmt::format("Stopped after {:.0f} s.\n", std::max(allowed.count(), 0.0))
              : fmt::format("Failed: {}\n", plain_line(error.what())));
    }
    console_.end();
    return has_finished;
  }

  void count_failure() { has_failures_ = true; }
  bool has_failures() const { return has_failures_; }

 private:
  std::filesystem::path path_;
  Console& console_;
  Clock::time_point end_;
  std::string text_;
  bool has_failures_ = false;
};

// Returns the devices to test: those that the user named, or else all that are usable and not emulated.
std::vector<std::string> add_devices(const DeviceChoice& choice, Report& report) {
  std::vector<std::string> usable;
  report.add_section("Devices", 0.3, [&](const Cancellation* cancellation) {
    DeviceOptions options = choice.options;
    options.allows_software = !choice.names.empty();
    probe_each_device(options, cancellation, [&](const DeviceStatus& device) {
      report.add(device.usable() ? fmt::format("usable    {}\n", describe(device.info))
                                 : fmt::format("unusable  {}: {}\n", device.info.name, plain_line(device.reason)));
      if (device.usable() && device.info.name != "reference") usable.push_back(device.info.name);
    });
  });
  return choice.names.empty() ? usable : choice.names;
}

Model random_model(const DeviceOptions& device, const Cancellation* cancellation) {
  return Model::with_random_weights(kShape, {.device = device, .cancellation = cancellation});
}

void add_tests(const DeviceOptions& device, const std::optional<std::filesystem::path>& model, double share,
               Report& report) {
  bool has_passed = false;
  report.add_section("Verifying " + device.name, share / 2, [&](const Cancellation* cancellation) {
    const Verification result = verify_device(device, {.model = model, .cancellation = cancellation});
    report.add(format_verification(result));
    has_passed = count_failures(result) == 0;
    if (!has_passed) report.count_failure();
  });
  // Timing runs in this process, which a faulty driver could bring down.
  if (!has_passed && device.name != "cpu") return;
  report.add_section(fmt::format("Timing {} with the shape of {}", device.name, kShape), share,
                     [&](const Cancellation* cancellation) {
                       const Model random = random_model(device, cancellation);
                       const Timings timings = random.benchmark(cancellation);
                       report.add(format_timing_table(timings, random.measure_ceilings()));
                     });
}

void add_scaling(DeviceOptions device, Report& report) {
  report.add_section(
      fmt::format("Threads of cpu with the shape of {}", kShape), 1, [&](const Cancellation* cancellation) {
        device.name = "cpu";
        // The most threads come first, in case the time runs out.
        for (device.threads = probe_device(device, cancellation).threads; device.threads > 0; device.threads /= 2) {
          std::string line = fmt::format("{} thread{}:", device.threads, device.threads == 1 ? "" : "s");
          for (const StageTiming& stage : random_model(device, cancellation).benchmark(cancellation).stages)
            line += fmt::format(" {} {:.1f} ms;", stage.name, 1e3 * stage.seconds / static_cast<double>(stage.runs));
          line.back() = '\n';
          report.add(line);
        }
      });
}

}  // namespace

void run(const ReportCommand& command, Console& console) {
  std::optional<std::filesystem::path> model;
  if (command.model) model = resolve_with_progress(*command.model, console);
  Report report(command, console);
  const std::vector<std::string> names = add_devices(command.devices, report);
  for (std::size_t index = 0; index < names.size(); ++index) {
    DeviceOptions device = command.devices.options;
    device.name = names[index];
    if (!takes_settings(device.name)) device.settings.clear();
    // Most devices need far less than an equal share of the time, so each may take more.
    add_tests(device, model, 1.5 / static_cast<double>(names.size() - index + 1), report);
  }
  DeviceOptions cpu = command.devices.options;
  cpu.settings.clear();
  add_scaling(cpu, report);
  console.note(fmt::format("Wrote {}", command.output.string()));
  if (report.has_failures()) console.error("A test failed. Please attach the file to a bug report.");
}

}  // namespace fluister::cli
