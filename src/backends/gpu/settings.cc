#include "backends/gpu/settings.h"

#include <charconv>

#include "base/errors.h"

namespace fluister::gpu {
namespace {

std::size_t positive(const std::string& key, const std::string& text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number == 0) {
    fail(ErrorKind::invalid_argument, "The device option {} needs a whole number above 0, not '{}'.", key, text);
  }
  return number;
}

}  // namespace

Settings::Settings(const std::map<std::string, std::string>& given) {
  for (const auto& [key, value] : given) {
    if (key == "products") {
      products = value;
    } else if (key == "attention") {
      attention = value;
    } else if (key == "steps") {
      steps = value;
    } else if (key == "speed") {
      multiply_adds_per_second = 1e6 * static_cast<double>(positive(key, value));
    } else if (key == "split") {
      largest_matrix = positive(key, value);
    } else if (key == "memory") {
      if (value != "staged") fail(ErrorKind::invalid_argument, "The device option memory can only be 'staged'.");
      stages_copies = true;
    } else {
      fail(ErrorKind::invalid_argument,
           "There is no device option '{}'. Choose from: products, attention, steps, speed, split, memory.", key);
    }
  }
}

}  // namespace fluister::gpu
