#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/network/peer.h"

namespace fluister::server {

struct Request {
  // Sets `path` and `query` from the target of a request line.
  void read_target(std::string_view target);

  // Empty if there is no such header. The name may be in any case.
  std::string header(const std::string& name) const;
  bool has_header(const std::string& name) const;
  // A parameter of the query. None if it is missing or empty.
  std::optional<std::string> parameter(const std::string& name) const;

  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  // The names are in lower case.
  std::uint64_t content_length = 0;            // 0 if the body is chunked.
  bool has_body = false;
  bool is_websocket = false;
  int local_port = 0;
  const Cancellation* departure = nullptr;  // Is requested when the client leaves.
};

// The reply's body is the first of `conversation`, `stream`, `file` and `body` that is set.
struct Response {
  // Blocks while the client does not read. Throws client_left() once it has left.
  using Write = std::function<void(std::string_view)>;

  void add_header(std::string name, std::string value) { headers.emplace_back(std::move(name), std::move(value)); }
  void set_content(std::string bytes, std::string media_type) {
    body = std::move(bytes);
    type = std::move(media_type);
  }

  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string type;
  std::string body;
  std::filesystem::path file;                // A request may ask for a range of it.
  std::function<void(const Write&)> stream;  // Runs after the headers have been sent.
  Conversation conversation;                 // Accepts a WebSocket.
  std::chrono::seconds max_silence{0};       // After this long without a message or a ping, that WebSocket is closed.
};

// What the server does with one HTTP request. If a step throws, refuse() is called instead of the later steps.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // These two run on the network's thread, so they must not wait.
  virtual void begin() = 0;
  virtual void take_body(std::string_view bytes) = 0;
  // Runs on a thread of its own, once the whole body has arrived.
  virtual void answer() = 0;
  virtual void refuse(const Refusal& refusal) = 0;

  Request request;
  Response response;
};

std::string percent_decoded(std::string_view text);
std::string percent_encoded(std::string_view text);

}  // namespace fluister::server
