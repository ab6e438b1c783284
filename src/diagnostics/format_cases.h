#pragma once

#include <vector>

#include "backends/checks/op_cases.h"

namespace fluister {

// A product with weights in each type that model files hold.
std::vector<OpCase> format_cases(Rounding rounding);

}  // namespace fluister
