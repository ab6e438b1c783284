#include "fluister/error.h"
#include "server/server.h"

namespace fluister::server {

void serve(const Settings&, const std::function<NamedModel()>&, const Cancellation&,
           const std::function<void(const Addresses&)>&) {
  throw Error(ErrorKind::device,
              "This build has no server, which needs cpp-httplib 0.41 or later and SQLite (docs/build.md).");
}

}  // namespace fluister::server
