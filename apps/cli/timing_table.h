#pragma once

#include <optional>
#include <string>

#include "fluister/timings.h"

namespace fluister::cli {

// Returns the machine's ceilings (peak arithmetic and memory throughput), and a line for each stage with the share that
// it reaches of the nearer ceiling. If a GPU was used, its dispatch and transfer counts follow.
std::string format_timing_table(const Timings& timings, const std::optional<Ceilings>& ceilings);

// Returns the mean number of rows in a decoder step, the number of retries, and how often each recovery rule applied.
std::string format_decoder_counts(const Timings& timings);

}  // namespace fluister::cli
