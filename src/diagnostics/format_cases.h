#pragma once

#include <vector>

#include "backends/checks/op_cases.h"

namespace fluister {

// Returns a matmul test case for each weight type that model files can hold.
std::vector<OpCase> format_cases(Rounding rounding);

}  // namespace fluister
