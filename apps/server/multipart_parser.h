#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "server/network/refusal.h"

namespace fluister::server {

inline Refusal bad_form(const std::string& message) { return {400, "invalid_form", message}; }

// Splits a body of the type multipart/form-data (RFC 7578) into its parts as it arrives, in linear time and constant
// memory. Boost.Beast has no such parser. Every function throws bad_form() for a body that is not such a form.
class MultipartParser {
 public:
  struct Listener {
    std::function<void(const std::string& name, const std::string& file_name)> begin_part;
    std::function<void(std::string_view)> take_bytes;
  };

  MultipartParser(std::string_view content_type, Listener listener);

  void add(std::string_view bytes);
  void finish() const;

 private:
  enum class Place { preamble, headers, part, epilogue };

  // Each removes what it has read from `rest`, and returns false if it needs more bytes.
  bool read_to_delimiter(std::string_view& rest);
  bool read_headers(std::string_view& rest);

  Listener listener_;
  std::string delimiter_;
  std::string pending_ = "\r\n";  // The first delimiter need not follow a line break.
  Place place_ = Place::preamble;
  std::size_t preamble_bytes_ = 0;
};

}  // namespace fluister::server
