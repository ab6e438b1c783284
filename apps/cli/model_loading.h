#pragma once

#include <string>

#include "device_line.h"
#include "fluister/model.h"
#include "transcribe/console.h"

namespace fluister::cli {

// Throws if a chosen device cannot be used, so call it before any slow work. If the user named a single device, this
// also prints the banner, which is the line that names the model and the device.
void check_device(const std::string& model, const ModelOptions& options, Console& console);

// Returns `options`, changed so that notes and warnings go to the console and Ctrl-C cancels.
ModelOptions with_console(ModelOptions options, Console& console);

// Loads the model, after downloading it if necessary. Prints the banner unless check_device() has printed it. With
// `verbose`, it also prints which device and kernel runs each op.
Model load_model(const std::string& model, ModelOptions options, bool verbose, Console& console);
Model load_random_model(const std::string& shape, ModelOptions options, bool verbose, Console& console);

}  // namespace fluister::cli
