#pragma once

#include <filesystem>
#include <string_view>

namespace fluister::onnx {

// The libraries that a device needs. A path is empty if that library was not found or is not needed.
struct Installation {
  std::filesystem::path runtime;
  std::filesystem::path plugin;
  bool is_complete = false;
};

// Looks for the files without loading them.
Installation find_installation(std::string_view device);

// Throws an error that names what is missing and the command that installs it.
[[noreturn]] void fail_of_missing(std::string_view device, const Installation& installation);

}  // namespace fluister::onnx
