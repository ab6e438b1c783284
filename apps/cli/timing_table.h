#pragma once

#include <optional>
#include <string>

#include "fluister/timings.h"

namespace fluister::cli {

// The ceilings, then a line for each stage, with its share of the ceiling that it comes nearest to.
// What a GPU was asked to do follows.
std::string format_timing_table(const Timings& timings, const std::optional<Ceilings>& ceilings);

// A line with the rows in a decoder step, and the retries.
std::string format_decoder_counts(const Timings& timings);

}  // namespace fluister::cli
