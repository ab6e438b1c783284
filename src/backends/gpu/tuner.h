#pragma once

#include "backends/gpu/context.h"
#include "backends/gpu/kept_files.h"
#include "backends/gpu/settings.h"
#include "graph/device.h"

namespace fluister::gpu {

// By the key of the setting that names one.
std::map<std::string, std::vector<std::string>> variant_names(const Abilities& gpu);

struct Findings {
  std::string rejected;  // The variants that fail here.
  std::string failure;   // If all of one kind do, the message for that.
};

// Sets the tuning of `context`, which is that of `device`: what `settings` name, and for the rest what is remembered,
// or else the fastest variants that compute correctly. That takes seconds.
Findings tune(Device& device, Context& context, const Settings& settings, const KeptFiles& files);

}  // namespace fluister::gpu
