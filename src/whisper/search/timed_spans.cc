#include "whisper/search/timed_spans.h"

#include <algorithm>

namespace fluister {

WindowSpans split_at_timestamps(std::span<const Token> tokens, Token first_timestamp, int frames) {
  const auto is_timestamp = [&](Token token) { return token >= first_timestamp; };
  const auto frame_of = [&](Token token) { return (token - first_timestamp) * kFramesPerTimestamp; };

  WindowSpans result = {.next_window = frames};
  std::size_t begin = 0;
  const auto close_span = [&](std::size_t end) {
    result.spans.push_back({frame_of(tokens[begin]), frame_of(tokens[end - 1]), tokens.subspan(begin, end - begin)});
    begin = end;
  };
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (is_timestamp(tokens[i - 1]) && is_timestamp(tokens[i])) close_span(i);
  }

  if (result.spans.empty()) {
    const auto last = std::find_if(tokens.rbegin(), tokens.rend(), is_timestamp);
    const bool timed = last != tokens.rend() && *last != first_timestamp;
    result.spans.push_back({0, timed ? frame_of(*last) : frames, tokens});
  } else if (is_timestamp(tokens.back()) && !is_timestamp(tokens[tokens.size() - 2])) {
    close_span(tokens.size());  // A lone closing timestamp says that no speech follows.
  } else {
    // The window ended in the middle of a segment, which the next window decodes again.
    result.next_window = result.spans.back().end;
    result.unfinished = tokens.subspan(begin);
  }
  return result;
}

}  // namespace fluister
