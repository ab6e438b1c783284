#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backends/gpu/weights.h"

// A graph as the steps that a GPU takes, and the buffers between them.
namespace fluister::gpu {

enum class Form { floats, packed };

// Rows in a buffer.
struct Slot {
  Form form;
  int blocks;
  Value rows_like;
  Access access = Access::none;
  int buffer = 0;  // Slots that are not needed at the same time share one.

  std::size_t row_bytes() const { return form == Form::packed ? packed_row_bytes(blocks) : float_row_bytes(blocks); }
};

// Some blocks of a slot's rows.
struct Place {
  int slot;
  int first_block = 0;
};

struct RowsStep {
  Value source_node;
  Place source;
  Place result;
  int blocks;
  const Buffer* norm = nullptr;
  int patch_stride = 0;
  bool takes_rows = false;
};

struct MatmulStep {
  Place source;
  Place result;
  const Matrix* matrix;
  bool applies_gelu = false;
  std::optional<Place> residual;
  const Buffer* positions = nullptr;
};

// They lie in one slot.
struct KeyValuePlaces {
  Place keys;
  Place values;
};

struct AttentionStep {
  Place queries;
  Place result;
  std::variant<KeyValuePlaces, CacheLayer> source;
  std::optional<int> padding_layer;
};

struct StoreStep {
  Place keys;
  Place values;
  int heads;
  CacheLayer target;
};

struct ScoresStep {
  Place queries;
  Place result;
  int layer;
  int head;
  int first_column;
  int slots;
};

struct Step {
  Value node;  // Whose rows it has.
  std::variant<RowsStep, MatmulStep, AttentionStep, StoreStep, ScoresStep> work;
};

struct Plan {
  Tuning tuning;
  // It follows from the graph, never from a run's rows, so that a row's result does not depend on its company.
  Variant products;

  std::vector<Step> steps;
  std::vector<Slot> slots;  // The host fills the first.
  int buffers = 0;          // Numbered from the largest.
  bool reads_cross_caches = false;
  std::optional<Place> output;
  std::optional<Place> input_of_logits;  // If the last node makes logits.
  std::vector<std::string> kernels;      // As Program::kernels().
};

Plan make_plan(const Graph& graph, const Weights& weights, const Context& context);

}  // namespace fluister::gpu
