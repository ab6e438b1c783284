#include <fmt/core.h>

#include "command.h"
#include "desktop.h"
#include "model_loading.h"
#include "server/server.h"
#include "this_process.h"
#include "transcribe/console.h"

namespace fluister::cli {
namespace {

// Other users can read a browser's command line, so it gets the path of a private page that leads to `address`.
std::string write_redirect(const std::filesystem::path& folder, const std::string& address) {
  using std::filesystem::perms;
  const std::filesystem::path page = whole_path(folder / "open.html");
  write_file(page, "");
  std::filesystem::permissions(page, perms::owner_read | perms::owner_write);
  write_file(page, fmt::format(R"(<!doctype html><meta http-equiv="refresh" content="0; url={}">)", address));
  return page.string();
}

}  // namespace

void run(const ServeCommand& command, Console& console) {
  server::Settings settings = command.settings;
  settings.on_note = [&](std::string_view message) { console.note(message); };
  settings.on_warning = [&](std::string_view message) { console.warn(message); };
  const auto load = [&] {
    check_device(command.model, settings.model_options, console);
    return server::NamedModel{command.model, load_model(command.model, settings.model_options, false, console)};
  };
  server::serve(settings, load, interruption(), [&](const server::Addresses& addresses) {
    expect_interruption();
    const std::string& address = addresses.server;
    const std::string here =
        settings.host == "0.0.0.0" ? "http://127.0.0.1" + address.substr(address.rfind(':')) : address;
    const bool has_library = !addresses.library.empty();
    console.print(fmt::format("Listening on {}\n{}", address,
                              has_library ? fmt::format("Your library is at {}{}\n", here, addresses.library) : ""));
    if (!addresses.wyoming.empty()) console.print(fmt::format("Wyoming is at {}\n", addresses.wyoming));
    if (command.opens_browser &&
        !open_in_browser(has_library ? write_redirect(settings.data_folder, here + addresses.library) : here))
      console.warn("No browser could be started. Open the address above yourself.");
  });
}

}  // namespace fluister::cli
