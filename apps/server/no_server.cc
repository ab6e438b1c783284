#include "fluister/error.h"
#include "server/server.h"

namespace fluister::server {

void serve(const Settings&, const std::function<NamedModel()>&, const Cancellation&,
           const std::function<void(const Addresses&)>&) {
  throw Error(ErrorKind::device, "This build has no server, because it was made with FLUISTER_SERVER=OFF.");
}

}  // namespace fluister::server
