#pragma once

#include <string>
#include <string_view>

namespace fluister {

// Escapes the control characters that JSON allows in a string but a terminal would obey.
std::string escape_json_controls(std::string_view json);

}  // namespace fluister
