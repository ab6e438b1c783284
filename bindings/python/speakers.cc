#include "fluister/speakers.h"

#include "module.h"

namespace fluister::python {
namespace {

void load_speaker_model(SpeakerModel* model, const std::optional<std::filesystem::path>& embedding, int threads,
                        const std::optional<std::filesystem::path>& folder, bool offline, nb::handle note,
                        nb::handle warn, const Cancellation& cancellation) {
  const HubOptions hub = hub_options_of(folder, offline, note, warn, cancellation);
  new (model) SpeakerModel(resolve_speaker_models(embedding.value_or(""), hub), threads);
}

}  // namespace

void add_speakers(nb::module_& module) {
  nb::class_<Voice>(module, "Voice").def_ro("name", &Voice::name);
  nb::class_<DiarizeOptions>(module, "DiarizeOptions")
      .def(nb::init<>())
      .def("validate", [](const DiarizeOptions& options) { validate(options); })
      .def_rw("min_speakers", &DiarizeOptions::min_speakers)
      .def_rw("max_speakers", &DiarizeOptions::max_speakers)
      .def_rw("voices", &DiarizeOptions::voices)
      .def_rw("names", &DiarizeOptions::names);
  nb::class_<SpeakerTurn>(module, "SpeakerTurn")
      .def_ro("start", &SpeakerTurn::start)
      .def_ro("end", &SpeakerTurn::end)
      .def_ro("speaker", &SpeakerTurn::speaker);
  nb::class_<SpeakerModel>(module, "SpeakerModel")
      .def("__init__", load_speaker_model, "embedding"_a.none(), "threads"_a, "folder"_a.none(), "offline"_a, "note"_a,
           "warn"_a, "cancellation"_a, WithoutGil())
      .def("diarize", &SpeakerModel::diarize, WithoutGil())
      .def("learn_voice", &SpeakerModel::learn_voice, WithoutGil());
}

}  // namespace fluister::python
