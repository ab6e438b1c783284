#pragma once

#include <memory>
#include <string>
#include <utility>

#include "graph/device.h"

namespace fluister {

// Forwards every call to a real device. A test derives from it and overrides what it wants to change.
class WrappedDevice : public Device {
 public:
  explicit WrappedDevice(std::unique_ptr<Device> real) : info_(real->info()), real_(std::move(real)) {}

  const DeviceInfo& info() const override { return info_; }
  ThreadPool& threads() override { return real_->threads(); }
  std::optional<std::string> check(const Graph& graph) const override { return real_->check(graph); }
  std::string prepared_format() const override { return real_->prepared_format(); }
  std::unique_ptr<Cache> make_cache(const CacheShape& shape) override { return real_->make_cache(shape); }

  std::unique_ptr<const Cache> view_cache(const CacheShape& shape, std::span<const std::byte> image) override {
    return real_->view_cache(shape, image);
  }

  std::shared_ptr<const DeviceWeights> load_weights(std::span<const Graph> graphs, PreparedParts& prepared,
                                                    const Cancellation* cancellation) override {
    return real_->load(graphs, prepared, cancellation);
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) override {
    return real_->compile(graph, std::move(weights));
  }

 protected:
  DeviceInfo info_;

 private:
  std::unique_ptr<Device> real_;
};

}  // namespace fluister
