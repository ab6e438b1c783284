#pragma once

#include <cstdint>
#include <optional>

#include "audio/decoding/byte_stream.h"

namespace fluister {

// What a run of Ogg pages says about its own integrity. FFmpeg drops a bad page without a trace in its API, and passes
// on neither the pages' sequence numbers nor their end-of-stream flag.
struct OggPages {
  std::int64_t end = 0;      // Of the last page that is whole and has the right checksum.
  bool lacks_pages = false;  // Their sequence numbers skip some.
  bool has_new_stream = false;
  // These are of the stream that the first page belongs to.
  bool has_ended = false;
  std::optional<std::int64_t> granule;  // The last time that a page states, even one that is torn off after `end`.
};

// Follows the pages from the one at `begin`, until one is bad or starts at or after `limit`.
OggPages follow_ogg_pages(ByteStream& bytes, std::int64_t begin, std::int64_t limit);

}  // namespace fluister
