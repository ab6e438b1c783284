#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "fluister/hub.h"

// The extension module fluister._core. Only the Python package uses it, and _core.pyi declares its types.
//
// Calls that can take long release the GIL (WithoutGil), so that other Python threads keep running and can request a
// Cancellation. A callback into Python may come from the calling thread or from a thread that reads audio, and acquires
// the GIL for the duration of the call. Callbacks hold an nb::handle, which owns no reference and can therefore be
// copied and destroyed without the GIL. Where a callback outlives the call, nb::keep_alive keeps the Python object
// alive.
namespace fluister::python {

namespace nb = nanobind;
using namespace nb::literals;

using Listener = std::function<void(std::string_view)>;
using Samples = nb::ndarray<const float, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

inline std::span<const float> span_of(const Samples& samples) { return {samples.data(), samples.size()}; }

// Decodes UTF-8, and escapes invalid bytes, which a path in a message may contain.
nb::str text_of(std::string_view bytes);
// Wraps the Python callable `log`, which must outlive the result. Any thread may call the result.
Listener listener_of(nb::handle log);

// The environment's options, with the given ones in their place. The listeners and `cancellation` must outlive them.
HubOptions hub_options_of(const std::optional<std::filesystem::path>& folder, bool offline, nb::handle log,
                          nb::handle warn, const Cancellation& cancellation);

void add_speakers(nb::module_& module);
void add_audio(nb::module_& module);
void add_live(nb::module_& module);
void add_output_files(nb::module_& module);
void add_model(nb::module_& module);

}  // namespace fluister::python
