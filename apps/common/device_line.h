#pragma once

#include <string>

#include "fluister/device_options.h"

namespace fluister::cli {

// Such as "cpu (AMD EPYC): avx2, int8, 2 threads".
std::string describe(const DeviceInfo& device);

}  // namespace fluister::cli
