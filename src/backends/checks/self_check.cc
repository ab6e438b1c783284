#include "backends/checks/self_check.h"

#include "backends/checks/op_cases.h"
#include "backends/checks/sampler.h"
#include "base/errors.h"

namespace fluister {
namespace {

// Three full tiles and a ragged one; two heads.
constexpr Shape kShape = {21, 2 * kHeadSize};

Trial block_trial(Device& device) {
  Sampler sample;
  GraphBuilder g;
  const Value normed = g.layer_norm(g.input(kShape), sample.norm(kShape.width));
  const auto projection = [&] { return g.linear(normed, sample.affine(kShape.width, kShape.width)); };
  const Value context = g.attention({projection(), KeysAndValues{projection(), projection()}});
  g.linear(context, sample.affine(kShape.width, kShape.width), {.activation = Activation::gelu});
  Trial trial(device, g.finish(), kShape.rows);
  trial.input = sample.values(kShape.rows * kShape.width);
  return trial;
}

}  // namespace

void self_check(Device& device) {
  const DeviceInfo& info = device.info();
  // Six products feed each result.
  const OpCase block = {.prepare = block_trial,
                        .judge = typically_within(std::sqrt(6) * product_error(rounding_of(device), kShape.width))};
  Deviation deviation = block.check(device);
  // Short clips alone use it, so a fault in it would pass for poor hearing.
  if (deviation.acceptable()) deviation = padding_case(rounding_of(device)).check(device);
  if (deviation.acceptable()) return;
  fail(ErrorKind::device,
       "The {} device computes wrongly with {}: its self-check is off by {:.2g}, where {:.2g} is allowed. Choose "
       "another device or instruction set, and please report what 'fluister verify' prints.",
       info.name, info.instruction_set.empty() ? info.library : info.instruction_set, deviation.error,
       deviation.allowed);
}

}  // namespace fluister
