#pragma once

#include <fmt/core.h>

#include <cstring>
#include <functional>
#include <string>
#include <string_view>

#include "fluister/cancellation.h"
#include "fluister/error.h"
#include "fluister/fluister.h"
#include "fluister/model.h"

struct fluister_cancellation : fluister::Cancellation {};

struct fluister_model {
  fluister::Model model;
};

// What every function of the C API does with its arguments and its errors.
namespace fluister::c_api {

// Call it in a catch block.
fluister_status status_of_exception() noexcept;

template <typename Action>
fluister_status attempt(const Action& action) noexcept {
  try {
    action();
    return FLUISTER_OK;
  } catch (...) {
    return status_of_exception();
  }
}

[[noreturn]] void refuse(const std::string& message);

template <typename Value>
Value* required(Value* pointer, const char* name) {
  if (pointer == nullptr) refuse(fmt::format("The argument '{}' is NULL.", name));
  return pointer;
}

// Sets `*result` to what `make` returns, or to NULL.
template <typename Result, typename Make>
fluister_status produce(Result** result, const Make& make) noexcept {
  return attempt([&] {
    *required(result, "result") = nullptr;
    *result = make();
  });
}

template <typename Element>
std::span<const Element> span_of(const Element* first, std::size_t count, const char* name) {
  return count == 0 ? std::span<const Element>() : std::span(required(first, name), count);
}

inline std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

// For fluister_text_free().
char* copy_text(std::string_view text);

// A caller's struct may be that of an earlier release, and so shorter.
template <typename Options>
void initialize(Options* options, std::size_t size, Options defaults) {
  defaults.size = size;
  if (options != nullptr) std::memcpy(options, &defaults, std::min(size, sizeof(Options)));
}

template <typename Options>
Options complete(const Options* given, void (*set_defaults)(Options*, std::size_t)) {
  Options options;
  set_defaults(&options, sizeof(options));
  if (given == nullptr) return options;
  const std::size_t size = given->size;
  if (size < sizeof(size) || size % alignof(Options) != 0) refuse("A struct was not filled by its _init function.");
  if (size > sizeof(options)) refuse("A struct is longer than this library knows. Update the library.");
  std::memcpy(&options, given, size);
  return options;
}

// As the C++ API takes them.
class Callbacks {
 public:
  explicit Callbacks(const fluister_callbacks* given) : given_(complete(given, fluister_callbacks_init)) {}

  std::function<void(std::string_view)> logger(fluister_log_level level) const;
  // The logs and the cancellation.
  TranscribeOptions added_to(TranscribeOptions options) const;
  void tell_progress(double done, double total) const;
  void tell_segment(const fluister_segment& segment) const;
  const Cancellation* cancellation() const { return given_.cancellation; }

 private:
  fluister_callbacks given_;
};

}  // namespace fluister::c_api
