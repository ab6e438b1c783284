#include "engine/network.h"

#include <gmock/gmock.h>

#include "backends/devices.h"
#include "support/random_model.h"

namespace fluister {
namespace {

// The cpu device, but it says that each new shape would cost it a compilation.
class FixedShapes final : public Device {
 public:
  FixedShapes() { info_.has_fixed_shapes = true; }

  const DeviceInfo& info() const override { return info_; }
  ThreadPool& threads() override { return real_->threads(); }
  std::unique_ptr<Cache> make_cache(const CacheShape& shape) override { return real_->make_cache(shape); }

  std::shared_ptr<const DeviceWeights> load(std::span<const Graph> graphs, PreparedParts& prepared,
                                            const Cancellation* cancellation) override {
    return real_->load(graphs, prepared, cancellation);
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) override {
    return real_->compile(graph, std::move(weights));
  }

 private:
  std::unique_ptr<Device> real_ = make_device({.name = "cpu"});
  DeviceInfo info_ = real_->info();
};

class NetworkOfFixedShapes : public testing::Test {
 protected:
  Checkpoint checkpoint = random_checkpoint(kMiniatureDimensions);
  FixedShapes device;
  PreparedParts parts;
  Network network{checkpoint, device, parts, nullptr};
};

TEST_F(NetworkOfFixedShapes, EncodesAllOfAWindowThatWasOrderedWithFrozenPadding) {
  TimingSheet timings;
  const StackDimensions& encoder = kMiniatureDimensions.encoder;
  EXPECT_EQ(std::ssize(network.encode({.rows = 100}, {timings, nullptr})), encoder.positions * encoder.width);
}

TEST_F(NetworkOfFixedShapes, GivesNarrowSearchesOneSizeOfCache) {
  const auto slots_for = [&](int hypotheses) { return network.make_caches(hypotheses).self->shape().slots; };
  EXPECT_EQ(slots_for(1), slots_for(5));
  EXPECT_LT(slots_for(5), slots_for(6));
}

}  // namespace
}  // namespace fluister
