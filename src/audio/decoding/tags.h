#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fluister {

// Taggers add these to files of any format, and joining files leaves them in the middle. They are neither sound nor
// damage. FFmpeg reads them, but does not say where they were.

inline constexpr std::size_t kTagHeaderSize = 32;

// The size in bytes of the ID3v1, ID3v2 or APE tag that starts with `header`, which should have kTagHeaderSize bytes.
// For the footer of an APE tag it is the size of the footer alone.
std::optional<std::int64_t> size_of_tag(std::string_view header);

// The size of the APE tag that ends with the last footer in `bytes`, or 0. Such a tag need not have a header.
std::int64_t size_of_last_ape_tag(std::string_view bytes);

}  // namespace fluister
