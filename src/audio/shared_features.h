#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fluister {

// The input features of some frames, [frames][values per frame]. Copies and parts share their memory, and the last one
// frees it.
class SharedFeatures {
 public:
  SharedFeatures() = default;
  explicit SharedFeatures(std::vector<float> values)
      : whole_(std::make_shared<const std::vector<float>>(std::move(values))), values_(*whole_) {}

  std::span<const float> values() const { return values_; }

  SharedFeatures part(std::size_t first_value, std::size_t count) const {
    SharedFeatures part = *this;
    part.values_ = values_.subspan(first_value, count);
    return part;
  }

 private:
  std::shared_ptr<const std::vector<float>> whole_;
  std::span<const float> values_;
};

}  // namespace fluister
