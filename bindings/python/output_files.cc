#include "fluister/output_files.h"

#include "fluister/error.h"
#include "module.h"

namespace fluister::python {
namespace {

ExistingOutput inspect_for(const std::filesystem::path& path, Provenance& source) {
  return inspect_output(path, source, [&] {
    try {
      if (!source.input().empty()) source.sound.read(*open_audio(source.input()));
    } catch (const Error&) {
      // An unreadable input matches no output. Its error is reported later, when it is transcribed.
      source.sound = SoundDigest(source.sound.clips());
    }
  });
}

void save_for(const std::filesystem::path& path, const nb::bytes& contents, const Provenance& source, bool overwrite,
              bool is_complete, nb::handle warn) {
  const std::string_view bytes(contents.c_str(), contents.size());
  const nb::gil_scoped_release unlocked;
  save_output(path, bytes, source,
              {.overwrite = overwrite, .is_complete = is_complete, .on_warning = listener_of(warn)});
}

}  // namespace

void add_output_files(nb::module_& module) {
  nb::class_<Provenance>(module, "Provenance")
      .def(
          "__init__",
          [](Provenance* source, const std::optional<std::filesystem::path>& input, std::vector<TimeRange> clips) {
            new (source) Provenance(input.value_or(""), std::move(clips));
          },
          "input"_a.none(), "clips"_a)
      .def(
          "watch", [](Provenance& source, AudioSource& audio) { return source.sound.watch(audio); },
          nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>());
  nb::class_<ExistingOutput>(module, "ExistingOutput")
      .def_prop_ro("is_finished", &ExistingOutput::is_finished)
      .def_prop_ro("may_be_corrected", &ExistingOutput::may_be_corrected);
  module.def("inspect_output", inspect_for, WithoutGil());
  module.def("save_output", save_for, "path"_a, "contents"_a, "source"_a, "overwrite"_a, "is_complete"_a, "warn"_a);
}

}  // namespace fluister::python
