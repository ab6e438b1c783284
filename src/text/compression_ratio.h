#pragma once

#include <string_view>

namespace fluister {

// How much zlib shrinks `text`, without its surrounding white space. Repetitive text has a high ratio.
double compression_ratio(std::string_view text);

}  // namespace fluister
