#include "boundary.h"

#include <array>
#include <new>

namespace fluister::c_api {
namespace {

// The buffer has a fixed size, so that storing an out-of-memory error needs no allocation.
thread_local std::array<char, 2048> last_error{};

fluister_status remember(fluister_status status, std::string_view message) {
  std::size_t length = std::min(message.size(), last_error.size() - 1);
  while (length > 0 && length < message.size() && (message[length] & 0xc0) == 0x80) --length;
  last_error[message.copy(last_error.data(), length)] = '\0';
  return status;
}

fluister_status status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_argument:
      return FLUISTER_INVALID_ARGUMENT;
    case ErrorKind::bad_audio:
      return FLUISTER_BAD_AUDIO;
    case ErrorKind::bad_model:
      return FLUISTER_BAD_MODEL;
    case ErrorKind::file:
      return FLUISTER_FILE_ERROR;
    case ErrorKind::network:
      return FLUISTER_NETWORK_ERROR;
    case ErrorKind::device:
      return FLUISTER_DEVICE_ERROR;
    case ErrorKind::out_of_memory:
      return FLUISTER_OUT_OF_MEMORY;
    case ErrorKind::cancelled:
      return FLUISTER_CANCELLED;
  }
  return FLUISTER_INTERNAL_ERROR;
}

}  // namespace

fluister_status status_of_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return remember(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return remember(FLUISTER_OUT_OF_MEMORY, "Out of memory.");
  } catch (const std::exception& error) {
    return remember(FLUISTER_INTERNAL_ERROR, error.what());
  } catch (...) {
    return remember(FLUISTER_INTERNAL_ERROR, "A callback threw an exception.");
  }
}

void refuse(const std::string& message) { throw Error(ErrorKind::invalid_argument, message); }

char* copy_text(std::string_view text) {
  char* copy = new char[text.size() + 1]();
  text.copy(copy, text.size());
  return copy;
}

std::function<void(std::string_view)> Callbacks::logger(fluister_log_level level) const {
  if (given_.on_log == nullptr) return {};
  return [given = given_, level](std::string_view text) { given.on_log(given.user, level, std::string(text).c_str()); };
}

TranscribeOptions Callbacks::added_to(TranscribeOptions options) const {
  options.on_note = logger(FLUISTER_NOTE);
  options.on_warning = logger(FLUISTER_WARNING);
  options.cancellation = cancellation();
  return options;
}

void Callbacks::tell_progress(double done, double total) const {
  if (given_.on_progress != nullptr) given_.on_progress(given_.user, done, total);
}

void Callbacks::tell_segment(const fluister_segment& segment) const {
  if (given_.on_segment != nullptr) given_.on_segment(given_.user, &segment);
}

}  // namespace fluister::c_api

const char* fluister_version() { return FLUISTER_VERSION; }
const char* fluister_last_error() { return fluister::c_api::last_error.data(); }
void fluister_text_free(char* text) { delete[] text; }

fluister_cancellation* fluister_cancellation_new() { return new (std::nothrow) fluister_cancellation; }
void fluister_cancellation_free(fluister_cancellation* cancellation) { delete cancellation; }

void fluister_cancel(fluister_cancellation* cancellation) {
  if (cancellation != nullptr) cancellation->request();
}

void fluister_callbacks_init(fluister_callbacks* callbacks, size_t size) {
  fluister::c_api::initialize(callbacks, size, {});
}
