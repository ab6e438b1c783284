#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace fluister::cli {

// Returns the table with which `fluister models list` helps the user choose a model, and its legend.
std::string format_model_guide();

// Returns a key that sorts short names from the smallest model to the largest, and any other name after them.
std::size_t size_rank(std::string_view short_name);

}  // namespace fluister::cli
