#pragma once

#include <fmt/core.h>

#include <exception>
#include <string_view>

#include "fluister/error.h"
#include "whisper.h"

// Logging and error handling. As in whisper.cpp, a function that fails logs a line and returns a special value.
//
// The log callback is global, and any thread may log. A mutex guards the callback and its user data, but is released
// before the call, so the callback may run on several threads at once.
namespace fluister::whisper_cpp {

// Adds the newline.
void log_line(ggml_log_level level, std::string_view line) noexcept;
void log_note(std::string_view line);
void log_warning(std::string_view line);

[[noreturn]] void refuse(const std::string& message);

template <typename Value>
Value& required(Value* pointer, const char* name) {
  if (pointer == nullptr) refuse(fmt::format("The {} is NULL.", name));
  return *pointer;
}

template <typename Result, typename Action>
Result or_else(Result failure, const Action& action) noexcept {
  try {
    return action();
  } catch (const std::exception& error) {
    log_line(GGML_LOG_LEVEL_ERROR, error.what());
  } catch (...) {
    log_line(GGML_LOG_LEVEL_ERROR, "A callback threw an exception.");
  }
  return failure;
}

}  // namespace fluister::whisper_cpp
