#include "whisper/forward/network.h"

#include <gmock/gmock.h>

#include "backends/devices.h"
#include "support/random_model.h"
#include "support/wrapped_device.h"

namespace fluister {
namespace {

// The cpu device, but it says that each new shape would cost it a compilation.
class FixedShapes final : public WrappedDevice {
 public:
  FixedShapes() : WrappedDevice(make_device({.name = "cpu"})) { info_.has_fixed_shapes = true; }
  std::optional<std::string> check(const Graph& graph) const override {
    return find_unsupported_op(graph, {kDefaultHeadSize});
  }
};

class NetworkOfFixedShapes : public testing::Test {
 protected:
  WhisperCheckpoint checkpoint = random_checkpoint(kMiniatureDimensions);
  FixedShapes device;
  PreparedParts parts;
  Network network{checkpoint, device, parts, nullptr};
};

TEST_F(NetworkOfFixedShapes, EncodesAllOfAWindowThatWasRequestedWithFrozenPadding) {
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
