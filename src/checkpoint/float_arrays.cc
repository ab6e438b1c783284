#include "checkpoint/float_arrays.h"

#include <fmt/ranges.h>

#include <utility>

#include "checkpoint/model_errors.h"

namespace fluister {

std::vector<float>& FloatArrays::add(const std::string& name, const Dimensions& dimensions) {
  std::int64_t bytes = sizeof(float);
  for (const std::int64_t size : dimensions) {
    if (size < 0 || size > kMaxBytes) fail_damaged(path_, fmt::format("{} has a dimension of {}", quote(name), size));
    bytes = std::min(bytes * size, kMaxBytes + 1);
  }
  bytes_ += bytes;
  if (bytes_ > kMaxBytes) {
    fail(ErrorKind::bad_model, "{} has more than {} MB of weights, so it is not a speaker model.", path_.string(),
         kMaxBytes >> 20);
  }
  return (arrays_[name] = {dimensions, std::vector<float>(bytes / sizeof(float))}).values;
}

const FloatArrays::Dimensions& FloatArrays::dimensions(const std::string& name) const {
  const auto found = arrays_.find(name);
  if (found == arrays_.end()) {
    fail(ErrorKind::bad_model, "{} is not the expected model: it has no float32 tensor {}.", path_.string(),
         quote(name));
  }
  return found->second.dimensions;
}

std::vector<float> FloatArrays::take(const std::string& name, const Dimensions& expected) {
  if (dimensions(name) != expected) {
    fail(ErrorKind::bad_model, "{} is not the expected model: its tensor {} is [{}] instead of [{}].", path_.string(),
         quote(name), fmt::join(dimensions(name), ", "), fmt::join(expected, ", "));
  }
  return std::move(arrays_.extract(name).mapped().values);
}

}  // namespace fluister
