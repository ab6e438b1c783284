#include "server/multipart_parser.h"

#include <fmt/core.h>

#include <map>

#include "flag_values.h"
#include "server/network/exchange.h"

namespace fluister::server {
namespace {

constexpr std::size_t kMaxBoundaryBytes = 200;
constexpr std::size_t kMaxPartHeaderBytes = 8 << 10;  // Also the limit for the text before the first part.
constexpr auto kNone = std::string_view::npos;

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

// Reads a quoted value from after its first quote. Browsers escape a quote as %22, and other clients with a backslash.
// A backslash before anything else is part of a Windows path.
std::string read_quoted(std::string_view& rest) {
  std::string value;
  while (!rest.empty() && rest.front() != '"') {
    const bool is_escape = rest.starts_with(R"(\\)") || (rest.starts_with(R"(\")") && rest.find('"', 2) != kNone);
    const bool is_quote = rest.starts_with("%22");
    value += is_quote ? '"' : rest[is_escape ? 1 : 0];
    rest.remove_prefix(is_quote ? 3 : is_escape ? 2 : 1);
  }
  return value;
}

// The parameters of a header such as `form-data; name="a"`. Real clients leave out quotes that HTTP requires.
std::map<std::string, std::string> parameters_of(std::string_view rest) {
  std::map<std::string, std::string> parameters;
  for (std::size_t start = rest.find(';'); start != kNone; start = rest.find(';')) {
    rest.remove_prefix(start + 1);
    const std::size_t equals = rest.find_first_of("=;");
    if (equals == kNone || rest[equals] != '=') continue;
    std::string& value = parameters[cli::lower_case(std::string(without_blanks(rest.substr(0, equals))))];
    rest = without_blanks(rest.substr(equals + 1));
    const bool is_quoted = rest.starts_with('"');
    rest.remove_prefix(is_quoted ? 1 : 0);
    value = is_quoted ? read_quoted(rest) : without_blanks(rest.substr(0, rest.find(';')));
  }
  return parameters;
}

Refusal boundary_not_found() {
  return bad_form("The form does not start with the boundary that its Content-Type names.");
}

}  // namespace

MultipartParser::MultipartParser(std::string_view content_type, Listener listener) : listener_(std::move(listener)) {
  if (!cli::lower_case(std::string(content_type)).starts_with("multipart/form-data"))
    throw bad_form("The request must be a form of the type multipart/form-data, as curl sends with -F file=@FILE.");
  const std::string boundary = parameters_of(content_type)["boundary"];
  if (boundary.empty() || boundary.size() > kMaxBoundaryBytes)
    throw bad_form(fmt::format("The form's Content-Type must name a boundary of 1 to {} bytes.", kMaxBoundaryBytes));
  delimiter_ = "\r\n--" + boundary;
}

void MultipartParser::add(std::string_view bytes) {
  std::string_view rest = pending_ += bytes;
  for (bool goes_on = true; goes_on && place_ != Place::epilogue;)
    goes_on = place_ == Place::headers ? read_headers(rest) : read_to_delimiter(rest);
  pending_.erase(0, place_ == Place::epilogue ? kNone : pending_.size() - rest.size());
}

bool MultipartParser::read_to_delimiter(std::string_view& rest) {
  const std::size_t found = rest.find(delimiter_);
  // The last bytes may be the start of a delimiter.
  const std::size_t count = found != kNone ? found : rest.size() - std::min(rest.size(), delimiter_.size() - 1);
  if (place_ == Place::part) listener_.take_bytes(rest.substr(0, count));
  preamble_bytes_ += place_ == Place::preamble ? count : 0;
  if (preamble_bytes_ > kMaxPartHeaderBytes) throw boundary_not_found();
  rest.remove_prefix(count + (found != kNone ? delimiter_.size() : 0));
  if (found != kNone) place_ = Place::headers;
  return found != kNone;
}

bool MultipartParser::read_headers(std::string_view& rest) {
  constexpr std::string_view kEnd = "\r\n\r\n";
  if (rest.starts_with("--")) {
    place_ = Place::epilogue;
    return true;
  }
  const std::size_t end = rest.find(kEnd);
  if (std::min(end, rest.size()) > kMaxPartHeaderBytes)
    throw bad_form(fmt::format("The headers of a form's part may have at most {} bytes.", kMaxPartHeaderBytes));
  if (end == kNone) return false;
  const std::vector<std::string_view> lines = cli::split(rest.substr(0, end), '\n');
  if (!lines.empty() && !without_blanks(lines.front()).empty()) throw boundary_not_found();
  std::map<std::string, std::string> parameters;
  for (const std::string_view line : lines) {
    if (cli::lower_case(std::string(line)).starts_with("content-disposition:")) parameters = parameters_of(line);
  }
  if (!parameters.contains("name")) throw bad_form("A part of the form has no name.");
  // The second name has the form UTF-8''NAME.
  const std::string& encoded = parameters["filename*"];
  listener_.begin_part(parameters["name"], encoded.empty() ? parameters["filename"]
                                                           : percent_decoded(encoded.substr(encoded.rfind('\'') + 1)));
  rest.remove_prefix(end + kEnd.size());
  place_ = Place::part;
  return true;
}

void MultipartParser::finish() const {
  if (place_ == Place::preamble) throw boundary_not_found();
  if (place_ != Place::epilogue) throw bad_form("The form is incomplete: its last boundary is missing.");
}

}  // namespace fluister::server
