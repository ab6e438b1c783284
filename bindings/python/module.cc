#include "module.h"

#include "fluister/error.h"
#include "fluister/hub.h"
#include "fluister/languages.h"
#include "fluister/text_file.h"
#include "fluister/transcribe_options.h"

namespace fluister::python {
namespace {

PyObject* type_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_argument:
    case ErrorKind::bad_audio:
      return PyExc_ValueError;
    case ErrorKind::file:
      return PyExc_OSError;
    case ErrorKind::network:
      return PyExc_ConnectionError;
    case ErrorKind::out_of_memory:
      return PyExc_MemoryError;
    default:
      return PyExc_RuntimeError;
  }
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    PyErr_SetObject(type_of(error.kind()), text_of(error.what()).ptr());
  }
}

std::filesystem::path resolve(const std::filesystem::path& name, const std::optional<std::filesystem::path>& folder,
                              bool offline, const std::optional<std::string>& token, nb::handle log, nb::handle warn,
                              const Cancellation& cancellation) {
  HubOptions options = hub_options_of(folder, offline, log, warn, cancellation);
  options.token = token.value_or(options.token);
  if (token) options.stored_token.clear();
  return resolve_model(name.string(), options);
}

}  // namespace

HubOptions hub_options_of(const std::optional<std::filesystem::path>& folder, bool offline, nb::handle log,
                          nb::handle warn, const Cancellation& cancellation) {
  HubOptions options = HubOptions::from_environment();
  options.cache = folder.value_or(options.cache);
  options.offline = options.offline || offline;
  options.cancellation = &cancellation;
  options.on_note = listener_of(log);
  options.on_warning = listener_of(warn);
  options.on_progress = [note = listener_of(log), last = std::string()](const DownloadProgress& progress) mutable {
    if (progress.stage != DownloadProgress::Stage::downloading || last == progress.file) return;
    last = progress.file;
    note("Downloading " + last);
  };
  return options;
}

nb::str text_of(std::string_view bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace"));
}

Listener listener_of(nb::handle log) {
  return [log](std::string_view line) {
    const nb::gil_scoped_acquire lock;
    log(text_of(line));
  };
}

}  // namespace fluister::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's.
NB_MODULE(_core, module) {
  using namespace fluister;
  using namespace fluister::python;
  nb::register_exception_translator(translate);
  // Models are often global variables, which the interpreter need not free at exit.
  nb::set_leak_warnings(false);
  module.attr("version") = FLUISTER_VERSION;
  nb::class_<Cancellation>(module, "Cancellation").def(nb::init<>()).def("request", &Cancellation::request);
  module.def("resolve_model", resolve, "name"_a, "folder"_a.none(), "offline"_a, "token"_a.none(), "log"_a, "warn"_a,
             "cancellation"_a, WithoutGil());
  module.def("short_model_names", short_model_names);
  module.attr("language_count") = kLanguageCount;
  module.def("language_code", language_code);
  module.def("find_language_code", find_language_code);
  module.def("read_text_file", read_text_file);
  add_audio(module);
  add_speakers(module);
  add_model(module);
  add_live(module);
  add_output_files(module);
}
