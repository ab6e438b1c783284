#pragma once

#include <string>

#include "device_line.h"
#include "fluister/model.h"
#include "transcribe/console.h"

namespace fluister::cli {

// Throws for a device that cannot be used, so call it before any slow work. It shows the banner of a named one.
void check_device(const std::string& model, const ModelOptions& options, Console& console);

// `options`, with notes and warnings on the console, and stopped by Ctrl-C.
ModelOptions with_console(ModelOptions options, Console& console);

// Downloads the model first if it must, and shows the banner if check_device() did not.
// `verbose` shows what runs each op.
Model load_model(const std::string& model, ModelOptions options, bool verbose, Console& console);

}  // namespace fluister::cli
