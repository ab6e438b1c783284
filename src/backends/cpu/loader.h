#pragma once

#include <functional>
#include <span>

#include "backends/cpu/workers.h"
#include "fluister/cancellation.h"
#include "graph/prepared_parts.h"
#include "graph/tensor.h"

namespace fluister::cpu {

// `rows` is [kPanelColumns][tensor.columns()], with zeros past the tensor's last row. It may be changed.
using PanelVisitor = std::function<void(int panel, std::span<float> rows, Scratch& scratch)>;

// Reads on all threads, a panel at a time, so that no whole tensor is ever held as floats. `centre`, unless empty, is
// taken from each row. It refuses values that are not finite, which rounding would turn into plausible ones.
void read_panels(const Tensor& tensor, std::span<const float> centre, Workers& workers,
                 const Cancellation* cancellation, const PanelVisitor& visit);

struct Loader {
  Workers& workers;
  Arena& arena;
  PreparedParts& prepared;
  const Cancellation* cancellation;
  int parts_obtained = 0;

  void for_each_panel(const Tensor& tensor, const PanelVisitor& visit) const { for_each_panel(tensor, {}, visit); }
  void for_each_panel(const Tensor& tensor, std::span<const float> centre, const PanelVisitor& visit) const {
    read_panels(tensor, centre, workers, cancellation, visit);
  }

  // Whether halves lose nothing, as with most models: they were trained in halves, however they are stored.
  bool fits_float16(const Tensor& tensor) const;

  // A vector of `size` values, with zeros where `tensor` is shorter or missing.
  const float* load_vector(const Tensor* tensor, int size);

  // The next part of the weights: as prepared earlier, or else made now by `fill`. Parts are known by their order.
  PreparedPart& obtain_part(std::size_t bytes, const std::function<void(std::byte*)>& fill);

  template <typename Element, typename Fill>
  const Element* obtain(std::size_t count, const Fill& fill) {
    const auto fill_bytes = [&](std::byte* bytes) { fill(reinterpret_cast<Element*>(bytes)); };
    return reinterpret_cast<const Element*>(obtain_part(count * sizeof(Element), fill_bytes).bytes.data());
  }
};

}  // namespace fluister::cpu
