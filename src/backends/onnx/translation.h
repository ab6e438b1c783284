#pragma once

#include <compare>
#include <string>
#include <vector>

#include "backends/onnx/emitter.h"
#include "backends/onnx/plan.h"

namespace fluister::onnx {

// The only head size that attention is translated for.
inline constexpr int kHeadSize = 64;

// The sizes that determine a part's static shapes. A cache that the run does not have counts as zero slots.
struct Layout {
  int rows = 0;
  int self_slots = 0;
  int cross_slots = 0;
  int padding_slots = 0;

  auto operator<=>(const Layout&) const = default;
};

// An input or output of a model.
struct Port {
  enum class Kind {
    value,         // [rows][width] of the node `index`
    self,          // [heads][slots][kHeadSize]: the keys of layer `index` / 2 if `index` is even, or else its values
    cross,         // Like `self`, for the cross-attention cache
    padding,       // Like `self`, for the frozen padding
    self_mask,     // [rows][slots]: what each row sees
    cross_mask,    // [1][slots, then those of the padding]
    rows_mask,     // [1][rows, then the slots of the padding]
    stored_mask,   // [slots][1]: the slots of `self` that a store writes
    slot_sources,  // [slots][rows]: 1 where a store writes that row to that slot, and 0 elsewhere
    extremes,      // [2]: the minimum and maximum of the value named `measured`
  };

  Kind kind;
  int index = 0;
  std::string name;
  Element element;
  Dims dims;
  std::string measured;
};

struct Translation {
  std::string model;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

Translation translate(const Graph& graph, const Part& part, const Layout& layout, Format format, const Ranges& ranges);

}  // namespace fluister::onnx
