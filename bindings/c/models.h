#pragma once

#include "boundary.h"
#include "fluister/hub.h"

namespace fluister::c_api {

// `callbacks` must outlive the results.
ModelOptions model_options_of(const fluister_model_options* given, const Callbacks& callbacks);
HubOptions hub_options_of(const fluister_model_options* given, const Callbacks& callbacks);

}  // namespace fluister::c_api
