#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

namespace fluister::gpu {

// DeviceOptions::settings, as docs/gpus.md lists them.
struct Settings {
  // Throws for an unknown key or a bad number.
  explicit Settings(const std::map<std::string, std::string>& given);

  // The names of variants. Empty: the fastest.
  std::string products;
  std::string attention;
  std::string steps;

  std::optional<double> multiply_adds_per_second;
  std::optional<std::size_t> largest_matrix;
  bool stages_copies = false;  // As a GPU with memory of its own needs.
};

}  // namespace fluister::gpu
