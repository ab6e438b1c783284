#pragma once

#include <chrono>
#include <optional>

#include "fluister/cancellation.h"
#include "hub/http.h"

// Which failed requests are retried, and after how long. The statuses and waits are those of huggingface_hub.
namespace fluister::hub {

// A server that asks for a longer wait gets no retry. The hub counts requests in windows of five minutes.
inline constexpr std::chrono::seconds kMaxRequestedWait{600};

// Whether the request that got `response` may succeed later.
//
// An unknown host or a refused connection usually means a wrong address, which should fail at once. So these count as
// temporary only if the hub has answered before. huggingface_hub always retries them.
bool is_temporary(const Response& response, bool hub_has_answered);

// The wait that the server asks for: in RateLimit if a 429 says that no requests remain, or else in Retry-After.
// A date in Retry-After is ignored, as huggingface_hub ignores it.
std::optional<std::chrono::seconds> requested_wait(const Response& response);

// The wait before a retry. It starts at `first_wait` and doubles with each earlier retry, up to eight times that.
// A `requested` wait takes its place, with `first_wait` added because servers round down.
std::chrono::milliseconds wait_before_retry(int earlier_retries, std::optional<std::chrono::seconds> requested,
                                            std::chrono::milliseconds first_wait);

// Throws as soon as it is cancelled.
void sleep_unless_cancelled(std::chrono::milliseconds duration, const Cancellation* cancellation);

}  // namespace fluister::hub
