#include "server/wyoming/events.h"

#include <algorithm>

namespace fluister::server {
namespace {

constexpr std::size_t kMaxJsonBytes = 1 << 17;

Refusal event_too_large() {
  return {400, "invalid_message",
          fmt::format("An event's header and its data may each have at most {} bytes.", kMaxJsonBytes)};
}

std::uint64_t length_in(const Json& header, const char* key) {
  return static_cast<std::uint64_t>(std::clamp(value_of(header, key, 0.0), 0.0, 1e15));
}

}  // namespace

// Clients limit the length of a line, so the data follows it.
std::string format_wyoming_event(std::string_view type, const Json& data) {
  const std::string text = dump(data);
  return dump({{"type", type}, {"data_length", text.size()}}) + '\n' + text;
}

void WyomingParser::add(std::string_view bytes) {
  const auto take = [&](std::uint64_t most) {
    const std::string_view piece = bytes.substr(0, most);
    bytes.remove_prefix(piece.size());
    return piece;
  };
  while (!bytes.empty()) {
    if (data_left_ > 0) {
      const std::string_view piece = take(data_left_);
      text_ += piece;
      data_left_ -= piece.size();
      if (data_left_ > 0) return;
      data_.update(parse_message(text_));
      pass_on_event();
    } else if (payload_left_ > 0) {
      const std::string_view piece = take(payload_left_);
      payload_left_ -= piece.size();
      listener_.take_payload(piece);
    } else {
      text_ += take(std::min(bytes.find('\n'), bytes.size()) + 1);
      if (!text_.starts_with('{'))
        throw Refusal(400, "wrong_protocol", "This port speaks the Wyoming protocol. HTTP is on the server's --port.");
      if (text_.size() > kMaxJsonBytes) throw event_too_large();
      if (text_.ends_with('\n')) read_header();
    }
  }
}

void WyomingParser::read_header() {
  const Json header = parse_message(std::exchange(text_, {}));
  type_ = header.at("type");
  data_ = value_of(header, "data", Json::object());
  data_left_ = length_in(header, "data_length");
  payload_left_ = length_in(header, "payload_length");
  if (data_left_ > kMaxJsonBytes) throw event_too_large();
  if (data_left_ == 0) pass_on_event();
}

void WyomingParser::pass_on_event() {
  text_.clear();
  listener_.take_event(type_, data_);
}

}  // namespace fluister::server
