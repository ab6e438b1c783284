#include "hub/retry_policy.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <string_view>
#include <thread>

#include "base/errors.h"

namespace fluister::hub {
namespace {

// Removes the text up to the first `separator`, and returns it without surrounding spaces.
std::string_view take_field(std::string_view& text, char separator) {
  std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  field.remove_prefix(std::min(field.find_first_not_of(" \t"), field.size()));
  return field.substr(0, field.find_last_not_of(" \t") + 1);
}

// A number that is too large becomes the largest, so that it is refused rather than ignored.
std::optional<std::int32_t> parse_count(std::string_view digits) {
  if (digits.empty() || digits.find_first_not_of("0123456789") != digits.npos) return std::nullopt;
  std::int32_t count = std::numeric_limits<std::int32_t>::max();
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  return count;
}

// The header lists limits such as `"api";r=0;t=55`: r requests remain, and the limit is reset in t seconds.
std::optional<std::int32_t> seconds_until_reset(std::string_view header) {
  std::optional<std::int32_t> longest;
  while (!header.empty()) {
    std::optional<std::int32_t> remaining;
    std::optional<std::int32_t> reset;
    for (std::string_view limit = take_field(header, ','); !limit.empty();) {
      std::string_view parameter = take_field(limit, ';');
      const std::string_view key = take_field(parameter, '=');
      if (key == "r") remaining = parse_count(take_field(parameter, ';'));
      if (key == "t") reset = parse_count(take_field(parameter, ';'));
    }
    if (remaining == 0 && reset) longest = std::max(longest.value_or(0), *reset);
  }
  return longest;
}

}  // namespace

bool is_temporary(const Response& response, bool hub_has_answered) {
  const long status = response.status;
  if (status >= 400) return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
  return response.fault == Fault::interrupted || (response.fault == Fault::unreachable && hub_has_answered);
}

std::optional<std::chrono::seconds> requested_wait(const Response& response) {
  std::optional<std::int32_t> seconds;
  if (response.status == 429) seconds = seconds_until_reset(response.rate_limit);
  if (!seconds) seconds = parse_count(response.retry_after);
  if (!seconds) return std::nullopt;
  return std::chrono::seconds(*seconds);
}

std::chrono::milliseconds wait_before_retry(int earlier_retries, std::optional<std::chrono::seconds> requested,
                                            std::chrono::milliseconds first_wait) {
  constexpr int kMaxDoublings = 3;
  return requested ? *requested + first_wait : first_wait * (1 << std::min(earlier_retries, kMaxDoublings));
}

// A signal handler may cancel, and cannot wake a thread, so this polls.
void sleep_unless_cancelled(std::chrono::milliseconds duration, const Cancellation* cancellation) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + duration;
  for (Clock::time_point now = Clock::now(); now < end; now = Clock::now()) {
    throw_if_cancelled(cancellation);
    std::this_thread::sleep_for(std::min<Clock::duration>(end - now, std::chrono::milliseconds(20)));
  }
}

}  // namespace fluister::hub
