#include "server/network/refusal.h"

#include "fluister/error.h"

namespace fluister::server {

Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::invalid_argument:
        return {400, "invalid_value", error.what()};
      case ErrorKind::bad_audio:
        return {400, "invalid_audio", error.what(), "file"};
      case ErrorKind::bad_model:
        return {400, "invalid_model", error.what(), "model"};
      case ErrorKind::cancelled:
        return client_left();
      case ErrorKind::out_of_memory:
        return {503, "out_of_memory", error.what()};
      default:
        return {500, "server_error", error.what()};
    }
  } catch (const std::bad_alloc&) {
    return {503, "out_of_memory", "The server is out of memory."};
  } catch (const std::exception& error) {
    return {500, "server_error", error.what()};
  }
}

}  // namespace fluister::server
