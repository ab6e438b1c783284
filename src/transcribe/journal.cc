#include "transcribe/journal.h"

#include <fmt/core.h>

#include <cerrno>
#include <sstream>
#include <system_error>
#include <utility>

#include "base/checksum.h"
#include "base/errors.h"

namespace fluister {

Journal::Journal(const TranscribeOptions& options) : options_(options) {
  if (options.journal.empty()) return;
  std::ifstream file(options.journal, std::ios::binary);
  for (std::string line; std::getline(file, line);) {
    const std::size_t start = line.find('[');
    std::uint64_t key = 0;
    std::uint64_t sum = 0;
    std::istringstream(line.substr(0, start)) >> key >> sum;
    if (start != std::string::npos && checksum(line.substr(start), key) == sum) known_[key] = line.substr(start);
  }
}

std::optional<std::string> Journal::find(std::uint64_t key) const {
  const auto line = known_.find(key);
  return line == known_.end() ? std::nullopt : std::optional(line->second);
}

void Journal::add(std::uint64_t key, const std::string& result) {
  if (options_.journal.empty() || file_.fail()) return;
  // The line break comes first, to end a line that an earlier run left torn.
  unwritten_ += fmt::format("\n{} {} {}", key, checksum(result, key), result);
}

void Journal::flush() {
  if (unwritten_.empty()) return;
  if (!file_.is_open()) file_.open(options_.journal, std::ios::binary | std::ios::app);
  file_ << std::exchange(unwritten_, {}) << std::flush;
  if (file_.fail()) {
    say(options_.on_warning, "Cannot write {}: {}. Work from here on cannot be resumed.", options_.journal.string(),
        std::generic_category().message(errno));
  }
}

}  // namespace fluister
