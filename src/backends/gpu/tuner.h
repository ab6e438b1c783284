#pragma once

#include "backends/gpu/context.h"
#include "backends/gpu/kept_files.h"
#include "backends/gpu/settings.h"
#include "backends/gpu/variant_log.h"
#include "graph/device.h"

namespace fluister::gpu {

// The names of the variants that a GPU can run, by the key of the setting that selects them.
std::map<std::string, std::vector<std::string>> variant_names(const Abilities& gpu);

struct Findings {
  std::string rejected;  // The variants that failed on this GPU.
  std::string failure;   // An error message, if all variants of one kind failed.
};

// The driver returned an error for a variant, which is now in the log. The GPU may have been reset, so the caller must
// open it anew before it tunes again.
struct VariantFailed : std::exception {};

// Chooses the kernel variants for a GPU, and stores them in `context.tuning`. `context` must be that of `device`.
//
// There are three kinds of variant: for large matmuls ("products"), for the encoder's attention, and for decoder steps.
// Which tile size and arithmetic is fastest differs between GPUs and cannot be derived from their properties, and some
// drivers miscompile a variant. So the tuner measures, which takes a few seconds:
//  1. It measures the GPU's speed with the simplest variant. It starts from a low guess, so that a slow GPU gets
//     short submissions, and repeats with a larger workload for as long as the estimate grows.
//  2. For each kind, it checks every promising variant against the reference device on a small graph, and times the
//     correct ones on a workload of about 10 ms. The fastest wins. A variant that is wrong, or that `log` knows to
//     fail, is rejected. The variants that are not promising are tried only if all others are rejected.
//  3. It measures the speed again with the chosen matmul. That speed sets the size of submissions (see launches.h).
//
// A variant that `settings` names is used without any test. The outcome is saved in `files`, under a name that includes
// the settings, and later starts only read it. If every variant of a kind is rejected, nothing is saved.
Findings tune(Device& device, Context& context, const Settings& settings, const KeptFiles& files, VariantLog& log);

}  // namespace fluister::gpu
