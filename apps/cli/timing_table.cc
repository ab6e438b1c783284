#include "timing_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace fluister::cli {
namespace {

constexpr double kGiga = 1e9;

std::string format_row(const std::array<std::string, 7>& cells) {
  std::string row = fmt::format("{:<16} {:>7} {:>9} {:>10} {:>8} {:>7}  {}", cells[0], cells[1], cells[2], cells[3],
                                cells[4], cells[5], cells[6]);
  row.erase(row.find_last_not_of(' ') + 1);
  return row + '\n';
}

std::string giga_per_second(double amount, double seconds) {
  return amount > 0 && seconds > 0 ? fmt::format("{:.1f}", amount / seconds / kGiga) : "";
}

std::string share_of_ceiling(const StageTiming& stage, const std::optional<Ceilings>& ceilings) {
  if (!ceilings || stage.seconds <= 0 || (stage.multiply_adds <= 0 && stage.bytes <= 0)) return "";
  const double arithmetic = stage.multiply_adds / stage.seconds / ceilings->multiply_adds_per_second;
  const double memory = stage.bytes / stage.seconds / ceilings->bytes_per_second;
  return fmt::format("{:3.0f}% of {}", 100 * std::max(arithmetic, memory),
                     memory > arithmetic ? "memory" : "arithmetic");
}

std::string format_stage(const StageTiming& stage, const std::optional<Ceilings>& ceilings) {
  const bool has_runs = stage.runs > 0;
  return format_row({stage.name, has_runs ? std::to_string(stage.runs) : "", fmt::format("{:.3f}", stage.seconds),
                     has_runs ? fmt::format("{:.2f}", 1000 * stage.seconds / static_cast<double>(stage.runs)) : "",
                     giga_per_second(stage.multiply_adds, stage.seconds), giga_per_second(stage.bytes, stage.seconds),
                     share_of_ceiling(stage, ceilings)});
}

std::string format_gpu_counts(const Timings& timings) {
  std::string lines;
  std::uint64_t memory = 0;
  for (const StageTiming& stage : timings.stages) {
    if (stage.gpu.dispatches == 0) continue;
    const auto each = [&](std::int64_t total) { return static_cast<double>(total) / static_cast<double>(stage.runs); };
    lines +=
        fmt::format("{:<18} {:>10.0f} {:>12.1f} {:>11.2f} {:>13.0f}\n", stage.name, each(stage.gpu.dispatches),
                    each(stage.gpu.submissions), each(stage.gpu.recordings), each(stage.gpu.exchanged_bytes) / 1e3);
    memory = std::max(memory, stage.gpu.memory);
  }
  if (lines.empty()) return "";
  return fmt::format(
      "On the GPU, a run  Dispatches  Submissions  Recordings  Exchanged, kB\n{}Memory on the GPU: {:.0f} MB\n", lines,
      static_cast<double>(memory) / 1e6);
}

}  // namespace

std::string format_timing_table(const Timings& timings, const std::optional<Ceilings>& ceilings) {
  std::string table = "Ceilings: unknown for this device\n";
  if (ceilings) {
    table = fmt::format("Ceilings: {:.1f} GMAC/s of arithmetic, {:.1f} GB/s from memory\n",
                        ceilings->multiply_adds_per_second / kGiga, ceilings->bytes_per_second / kGiga);
  }
  table += format_row({"Stage", "Runs", "Seconds", "ms/run", "GMAC/s", "GB/s", "Share of ceiling"});
  for (const StageTiming& stage : timings.stages) table += format_stage(stage, ceilings);
  return table + format_gpu_counts(timings);
}

std::string format_decoder_counts(const Timings& timings) {
  double rows_per_step = 0;
  for (const StageTiming& stage : timings.stages) {
    if (stage.name != "decode" || stage.runs == 0) continue;
    rows_per_step = static_cast<double>(timings.decoder_rows) / static_cast<double>(stage.runs);
  }
  std::string lines =
      fmt::format("Rows per decoder step: {:.1f}. Retries: {} without approximations, {} at a higher temperature\n",
                  rows_per_step, timings.padding_retries, timings.temperature_retries);
  for (const auto& [rule, count] : timings.recoveries) lines += fmt::format("Recovery rule {}: {}\n", rule, count);
  return lines;
}

}  // namespace fluister::cli
