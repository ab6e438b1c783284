#include "backends/checks/self_check.h"

#include "backends/checks/op_cases.h"
#include "base/errors.h"

namespace fluister {

void self_check(Device& device) {
  const DeviceInfo& info = device.info();
  for (const OpCase& one : self_check_cases(device)) {
    const Deviation deviation = one.check(device);
    if (deviation.acceptable()) continue;
    fail(ErrorKind::device,
         "The {} device computes wrongly with {}: its self-check is off by {:.2g}, where {:.2g} is allowed. Choose "
         "another device or instruction set, and please report what 'fluister verify' prints.",
         info.name, info.instruction_set.empty() ? info.library : info.instruction_set, deviation.error,
         deviation.allowed);
  }
}

}  // namespace fluister
