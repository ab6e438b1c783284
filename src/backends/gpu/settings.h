#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

namespace fluister::gpu {

// The parsed form of DeviceOptions::settings. docs/gpus.md lists the keys.
struct Settings {
  // Throws for an unknown key or a bad number.
  explicit Settings(const std::map<std::string, std::string>& given);

  // The names of kernel variants. If one is empty, the tuner chooses the fastest.
  std::string products;
  std::string attention;
  std::string steps;

  std::optional<double> multiply_adds_per_second;
  std::optional<std::size_t> largest_matrix;
  bool stages_copies = false;       // Copy through staging buffers, as a discrete GPU must.
  bool gathers_statistics = false;  // For compile_for_statistics(). No option sets it.
};

}  // namespace fluister::gpu
