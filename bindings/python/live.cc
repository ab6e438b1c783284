#include "fluister/live.h"

#include "module.h"

namespace fluister::python {
namespace {

void start(LiveTranscriber* transcriber, const Model& model, TranscribeOptions options, double interval, double pause,
           nb::handle note, nb::handle warn) {
  options.on_note = listener_of(note);
  options.on_warning = listener_of(warn);
  new (transcriber) LiveTranscriber(model, options, {interval, pause});
}

}  // namespace

void add_live(nb::module_& module) {
  nb::class_<LiveUpdate>(module, "LiveUpdate")
      .def_ro("committed", &LiveUpdate::committed)
      .def_ro("provisional", &LiveUpdate::provisional)
      .def_ro("ends_utterance", &LiveUpdate::ends_utterance)
      .def_ro("language", &LiveUpdate::language)
      .def_ro("heard", &LiveUpdate::heard)
      .def_ro("behind", &LiveUpdate::behind);
  nb::class_<LiveTranscriber>(module, "Live")
      .def("__init__", start, nb::keep_alive<1, 6>(), nb::keep_alive<1, 7>())
      .def("add_samples", [](LiveTranscriber& live, const Samples& samples) { live.add_samples(span_of(samples)); })
      .def("add_bytes",
           [](LiveTranscriber& live, const nb::bytes& bytes) {
             live.add_bytes({static_cast<const std::byte*>(bytes.data()), bytes.size()});
           })
      .def("finish", &LiveTranscriber::finish)
      .def(
          "next",
          [](LiveTranscriber& live, int milliseconds) { return live.next(std::chrono::milliseconds(milliseconds)); },
          WithoutGil())
      .def_prop_ro("ended", &LiveTranscriber::ended);
}

}  // namespace fluister::python
