#pragma once

#include <filesystem>
#include <string_view>

namespace fluister::onnx {

// The libraries of a device. One that was not found, or is not needed, is empty.
struct Installation {
  std::filesystem::path runtime;
  std::filesystem::path plugin;
  bool is_complete = false;
};

// It loads nothing.
Installation find_installation(std::string_view device);

// Names what is missing, and the command that installs it.
[[noreturn]] void fail_of_missing(std::string_view device, const Installation& installation);

}  // namespace fluister::onnx
