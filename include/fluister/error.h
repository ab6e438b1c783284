#pragma once

#include <stdexcept>
#include <string>

#include "fluister/export.h"

namespace fluister {

enum class ErrorKind { invalid_argument, bad_audio, bad_model, file, network, device, out_of_memory, cancelled };

// The library's only exception type. The message is one line that says what failed, what was found, and how to fix it.
class FLUISTER_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace fluister
