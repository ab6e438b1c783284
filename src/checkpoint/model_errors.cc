#include "checkpoint/model_errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace fluister {

void fail_damaged(const std::filesystem::path& path, std::string_view finding) {
  fail(ErrorKind::bad_model, "{} is damaged: {}. Download it again.", path.string(), finding);
}

void require_bytes(const InputFile& file, std::uint64_t offset, std::uint64_t size, std::string_view thing) {
  if (offset <= file.size() && size <= file.size() - offset) return;
  const std::uint64_t end = offset + std::min(size, std::numeric_limits<std::uint64_t>::max() - offset);
  fail(ErrorKind::bad_model, "{} is incomplete: {} ends at byte {} but the file has {}. Download it again.",
       file.path().string(), thing, with_commas(end), with_commas(file.size()));
}

std::string quote(std::string_view name) {
  constexpr std::size_t kLongestName = 100;
  std::string shown(name.substr(0, kLongestName));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return fmt::format("'{}{}'", shown, name.size() > kLongestName ? "..." : "");
}

std::string with_commas(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

}  // namespace fluister
