#include "fluister/text_file.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <system_error>

#include "base/errors.h"

namespace fluister {
namespace {

constexpr std::size_t kLargestText = 256'000'000;

// Converts UTF-16 to UTF-8. At invalid input, the result ends in the byte 0xff, so that the caller's UTF-8 check
// reports the line.
std::string from_utf16(std::string_view bytes) {
  const int high = bytes.starts_with("\xff") ? 1 : 0;
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[high]) << 8 |
                                   static_cast<unsigned char>(bytes[1 - high]));
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    return text + "\xff";
  }
  return bytes.empty() ? text : text + "\xff";
}

[[noreturn]] void fail_to_read(const std::filesystem::path& path, int cause) {
  fail(ErrorKind::file, "Cannot read {}: {}.", path.string(), std::generic_category().message(cause));
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view name) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const std::string text = is_utf16 ? from_utf16(bytes) : std::string(bytes);
  const auto fault = std::find(text.begin(), utf8::find_invalid(text.begin(), text.end()), '\0');
  if (fault != text.end()) {
    fail(ErrorKind::file, "{} is not UTF-8 text, at line {}. Save it with the encoding UTF-8.", name,
         1 + std::count(text.begin(), fault, '\n'));
  }
  std::string lines;
  for (std::size_t at = text.starts_with("\ufeff") ? 3 : 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "\r\n") != 0) lines += text[at] == '\r' ? '\n' : text[at];
  }
  return lines;
}

std::string read_text_file(const std::filesystem::path& path) {
  // For a folder, Windows would only report that permission is denied.
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) fail_to_read(path, EISDIR);
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 4096> buffer{};
  while (file && bytes.size() <= kLargestText) {
    bytes.append(buffer.data(), file.read(buffer.data(), buffer.size()).gcount());
  }
  if (bytes.size() > kLargestText) fail(ErrorKind::file, "{} is too large: the limit is 256 MB.", path.string());
  if (!file.eof()) fail_to_read(path, errno);
  return decode_text(bytes, path.string());
}

}  // namespace fluister
