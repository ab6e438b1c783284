#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "server/job.h"

namespace fluister::server {

struct Route {
  using Get = std::function<void(Service&, const Request&, Response&)>;
  using Post = std::function<void(const std::shared_ptr<Job>&, Response&)>;  // Called after the form is read.
  struct Socket {
    std::function<void(Service&, const Request&, Peer&)> converse;
    std::chrono::seconds max_silence;
    const char* subprotocol = nullptr;  // It is chosen if the client offers it.
  };

  std::string path;  // A path that ends in * matches by prefix.
  std::variant<Get, Post, Socket> handler;
  bool needs_key = true;
  bool has_plain_errors = false;  // Errors have whisper.cpp's format instead of OpenAI's.
  std::string token;              // If it is not empty, a request must have it in the header Fluister-Token.
  const char* file_field = "file";
};

using Routes = std::vector<Route>;

void add_openai_routes(Routes& routes);
void add_whisper_cpp_routes(Routes& routes, const Settings& settings);
void add_page_routes(Routes& routes);
void add_live_route(Routes& routes);
void add_realtime_route(Routes& routes);
void add_asr_webservice_routes(Routes& routes);

}  // namespace fluister::server
