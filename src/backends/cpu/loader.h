#pragma once

#include <functional>
#include <span>

#include "backends/cpu/workers.h"
#include "fluister/cancellation.h"
#include "graph/prepared_parts.h"
#include "graph/tensor.h"

namespace fluister::cpu {

// `rows` is [kPanelColumns][tensor.columns()], padded with zeros past the tensor's last row. The visitor may modify it.
using PanelVisitor = std::function<void(int panel, std::span<float> rows, Scratch& scratch)>;

// Reads a tensor one panel at a time on all threads, so that the whole tensor is never in memory as floats. If `centre`
// is not empty, it is subtracted from each row. Throws at a value that is not finite, because quantization would turn
// that into a plausible one.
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

  // Whether every value is exact in float16. That holds for most models, which were trained in float16 whatever type
  // their files use.
  bool fits_float16(const Tensor& tensor) const;

  // Loads a vector of `size` values, padded with zeros if `tensor` is shorter or null.
  const float* load_vector(const Tensor* tensor, int size);

  // Returns the next part of the packed weights. It comes from `prepared` if it is there, and is otherwise computed by
  // `fill`. Parts are identified by the order of these calls.
  PreparedPart& obtain_part(std::size_t bytes, const std::function<void(std::byte*)>& fill);

  template <typename Element, typename Fill>
  const Element* obtain(std::size_t count, const Fill& fill) {
    const auto fill_bytes = [&](std::byte* bytes) { fill(reinterpret_cast<Element*>(bytes)); };
    return reinterpret_cast<const Element*>(obtain_part(count * sizeof(Element), fill_bytes).bytes.data());
  }
};

}  // namespace fluister::cpu
