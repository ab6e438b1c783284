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

// fluister._core, which only the package uses. _core.pyi has its types.
namespace fluister::python {

namespace nb = nanobind;
using namespace nb::literals;

using Listener = std::function<void(std::string_view)>;
using Samples = nb::ndarray<const float, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using WithoutLock = nb::call_guard<nb::gil_scoped_release>;

inline std::span<const float> span_of(const Samples& samples) { return {samples.data(), samples.size()}; }

// A path in a message may be no UTF-8.
nb::str text_of(std::string_view bytes);
// `log` must outlive the result, which any thread may call.
Listener listener_of(nb::handle log);

void add_audio(nb::module_& module);
void add_live(nb::module_& module);
void add_output_files(nb::module_& module);
void add_model(nb::module_& module);

}  // namespace fluister::python
