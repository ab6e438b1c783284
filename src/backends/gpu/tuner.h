#pragma once

#include "backends/gpu/context.h"
#include "backends/gpu/kept_files.h"
#include "backends/gpu/settings.h"
#include "graph/device.h"

namespace fluister::gpu {

// By the key of the setting that names one.
std::map<std::string, std::vector<std::string>> variant_names(const Abilities& gpu);

// Sets the tuning of `context`, which is that of `device`: what `settings` name, else what is remembered, else the
// fastest variants that compute correctly. That takes seconds. Returns the names of those that were found not to.
std::string tune(Device& device, Context& context, const Settings& settings, const KeptFiles& files);

}  // namespace fluister::gpu
