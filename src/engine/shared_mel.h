#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fluister {

// Mel frames, [frames][mel_bins]. Copies and parts share their memory, and the last one frees it.
class SharedMel {
 public:
  SharedMel() = default;
  explicit SharedMel(std::vector<float> values)
      : whole_(std::make_shared<const std::vector<float>>(std::move(values))), values_(*whole_) {}

  std::span<const float> values() const { return values_; }

  SharedMel part(std::size_t first_value, std::size_t count) const {
    SharedMel part = *this;
    part.values_ = values_.subspan(first_value, count);
    return part;
  }

 private:
  std::shared_ptr<const std::vector<float>> whole_;
  std::span<const float> values_;
};

}  // namespace fluister
