#pragma once

#include <cstdint>
#include <fstream>
#include <string>

#include "server/network/exchange.h"

namespace fluister::server {

// The part of a response's file that is still to be sent.
class FileReply {
 public:
  // Opens the file. If the request asks for one range of it, this sets the response's status and headers for that.
  FileReply(const Request& request, Response& response);

  std::uint64_t bytes_left() const { return bytes_left_; }
  // Empty if the file cannot be read any further.
  std::string next_piece();

 private:
  std::ifstream file_;
  std::uint64_t bytes_left_ = 0;
};

}  // namespace fluister::server
