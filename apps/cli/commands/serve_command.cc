#include <fmt/core.h>

#include "command.h"
#include "desktop.h"
#include "model_loading.h"
#include "server/server.h"
#include "this_process.h"
#include "transcribe/console.h"

namespace fluister::cli {

void run(const ServeCommand& command, Console& console) {
  server::Settings settings = command.settings;
  settings.on_note = [&](std::string_view message) { console.note(message); };
  settings.on_warning = [&](std::string_view message) { console.warn(message); };
  const auto load = [&] {
    check_device(command.model, settings.model_options, console);
    return server::NamedModel{command.model, load_model(command.model, settings.model_options, false, console)};
  };
  server::serve(settings, load, interruption(), [&](const std::string& address) {
    expect_interruption();
    console.print(fmt::format("Listening on {}\n", address));
    const std::string here =
        settings.host == "0.0.0.0" ? "http://127.0.0.1" + address.substr(address.rfind(':')) : address;
    if (command.opens_browser && !open_in_browser(here))
      console.warn("No browser could be started. Open the address above yourself.");
  });
}

}  // namespace fluister::cli
