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

struct fluister_diarizer {
  fluister::SpeakerModel model;
  fluister::DiarizeOptions options;
};

// Argument checks and error handling for the functions of the C API.
//
// No exception may reach a C caller, so each function that can fail runs inside attempt() or produce(). These turn an
// exception into a status, and store its message in a thread-local buffer for fluister_last_error(). The binding starts
// no threads and takes no locks. Callbacks run on whichever thread the C++ API calls them from.
namespace fluister::c_api {

// Returns the status for the exception that is being handled, and stores its message. Call it only in a catch block.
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

// Sets `*result` to what `make` returns, or to NULL if `make` throws.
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

// Returns a copy that the caller frees with fluister_text_free().
char* copy_text(std::string_view text);

// Writes at most `size` bytes, because a caller that was compiled against an earlier release has a shorter struct.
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
  if (size > sizeof(options))
    refuse("A struct is larger than this version of the library expects. Update the library.");
  std::memcpy(&options, given, size);
  return options;
}

// Adapts the C callbacks to the C++ API.
class Callbacks {
 public:
  explicit Callbacks(const fluister_callbacks* given) : given_(complete(given, fluister_callbacks_init)) {}

  std::function<void(std::string_view)> logger(fluister_log_level level) const;
  // Returns `options` with the log callbacks and the cancellation set.
  TranscribeOptions added_to(TranscribeOptions options) const;
  void tell_progress(double done, double total) const;
  void tell_segment(const fluister_segment& segment) const;
  const Cancellation* cancellation() const { return given_.cancellation; }

 private:
  fluister_callbacks given_;
};

}  // namespace fluister::c_api
