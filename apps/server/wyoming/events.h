#pragma once

#include <functional>
#include <string>

#include "server/replies.h"

// The framing of the Wyoming protocol. An event is a line of JSON, followed by as many bytes of further JSON data and
// of payload as that line states.
namespace fluister::server {

std::string format_wyoming_event(std::string_view type, const Json& data = Json::object());

// Splits a stream into events. A payload is passed on in pieces, so it needs no memory.
class WyomingParser {
 public:
  struct Listener {
    std::function<void(const std::string& type, const Json& data)> take_event;
    std::function<void(std::string_view)> take_payload;  // Of the latest event.
  };

  explicit WyomingParser(Listener listener) : listener_(std::move(listener)) {}

  // Throws a Refusal or a JSON exception if the stream is not valid.
  void add(std::string_view bytes);

 private:
  void read_header();
  void pass_on_event();

  Listener listener_;
  std::string text_;  // The part of the header or of the data that has arrived.
  std::string type_;
  Json data_;
  std::uint64_t data_left_ = 0;
  std::uint64_t payload_left_ = 0;
};

}  // namespace fluister::server
