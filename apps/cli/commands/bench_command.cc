#include <fmt/core.h>

#include "commands/device_report.h"
#include "fluister/devices.h"
#include "model_loading.h"
#include "text_table.h"
#include "this_process.h"
#include "timing_table.h"

namespace fluister::cli {
namespace {

Json json_of(const std::string& name, const Model& model, const Timings& timings,
             const std::optional<Ceilings>& ceilings) {
  Json result = {
      {"model", name},
      {"placement", {{"encode", cli::json_of(model.encode_device())}, {"decode", cli::json_of(model.decode_device())}}},
      {"ceilings", nullptr},
      {"stages", Json::array()}};
  if (ceilings) {
    result["ceilings"] = {{"multiply_adds_per_second", ceilings->multiply_adds_per_second},
                          {"bytes_per_second", ceilings->bytes_per_second}};
  }
  for (const StageTiming& stage : timings.stages) {
    result["stages"].push_back({{"name", stage.name},
                                {"seconds", stage.seconds},
                                {"runs", stage.runs},
                                {"multiply_adds", stage.multiply_adds},
                                {"bytes", stage.bytes},
                                {"dispatches", stage.gpu.dispatches},
                                {"submissions", stage.gpu.submissions},
                                {"recordings", stage.gpu.recordings},
                                {"exchanged_bytes", stage.gpu.exchanged_bytes},
                                {"gpu_memory", stage.gpu.memory}});
  }
  return result;
}

Json json_of(const DeviceInfo& device, const std::vector<OpTiming>& timings) {
  Json ops = Json::array();
  for (const OpTiming& timing : timings) {
    ops.push_back({{"op", timing.op},
                   {"shape", timing.shape},
                   {"seconds", timing.seconds},
                   {"multiply_adds", timing.multiply_adds},
                   {"kernel", timing.kernel}});
  }
  return {{"device", cli::json_of(device)}, {"ops", ops}};
}

void add_columns(const DeviceInfo& device, const std::vector<OpTiming>& timings, std::vector<TableRow>& rows) {
  rows.front().insert(rows.front().end(), {device.name + ", ms", "GMAC/s"});
  for (std::size_t i = 0; i < timings.size(); ++i) {
    const OpTiming& timing = timings[i];
    if (i + 1 == rows.size()) rows.push_back({timing.op, timing.shape});
    rows[i + 1].push_back(fmt::format("{:.3f}", 1e3 * timing.seconds));
    rows[i + 1].push_back(timing.multiply_adds > 0 ? fmt::format("{:.1f}", timing.multiply_adds / timing.seconds / 1e9)
                                                   : "");
  }
}

}  // namespace

void run(const BenchCommand& command, Console& console) {
  check_device(command.model, command.model_options, console);
  const auto load = command.has_random_weights ? load_random_model : load_model;
  const Model model = load(command.model, command.model_options, command.verbose, console);
  console.begin({.label = "Measuring"});
  const Timings timings = model.benchmark(&interruption());
  const std::optional<Ceilings> ceilings = model.measure_ceilings();
  console.end();
  if (command.json) return print_json(json_of(command.model, model, timings, ceilings), console);
  console.print(format_timing_table(timings, ceilings));
}

void run(const BenchOpCommand& command, Console& console) {
  Json results = Json::array();
  std::vector<TableRow> rows = {{"Op", "Shape"}};
  for_each_device(command.devices, console, [&](const DeviceOptions& options) {
    DeviceInfo device = probe_device(options, &interruption());
    console.begin({.label = "Measuring " + device.name});
    const std::vector<OpTiming> timings = benchmark_ops(options, command.op, &interruption());
    console.end();
    console.note("Measured " + describe(device));
    results.push_back(json_of(device, timings));
    add_columns(device, timings, rows);
    if (!command.verbose) return device;
    for (const OpTiming& timing : timings) {
      console.print_to_stderr(fmt::format("{} ({}) on {}: {}\n", timing.op, timing.shape, device.name, timing.kernel));
    }
    return device;
  });
  command.json ? print_json({{"devices", results}}, console) : console.print(format_table(rows));
}

}  // namespace fluister::cli
