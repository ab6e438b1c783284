#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backends/gpu/weights.h"

// Translates a graph into the steps that a GPU runs, and assigns the buffers between them.
namespace fluister::gpu {

enum class Form { floats, packed };

// Storage for the rows of an intermediate value. It is unrelated to the slots of a KV cache.
struct Slot {
  Form form;
  int blocks;
  Value rows_like;
  Access access = Access::none;
  int buffer = 0;  // Slots whose lifetimes do not overlap share a buffer.

  std::size_t row_bytes() const { return form == Form::packed ? packed_row_bytes(blocks) : float_row_bytes(blocks); }
};

// The columns of a slot from a given block on.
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
  Kernel kernel;
  int activation = ACTIVATION_NONE;
  std::optional<Place> residual;
  const Buffer* positions = nullptr;
  int rows_in_row = 1;  // Each row of the two slots holds this many rows of the matmul.
};

// The keys and the values are in the same slot.
struct KeyValuePlaces {
  Place keys;
  Place values;
};

struct AttentionStep {
  Place queries;
  Place result;
  std::variant<KeyValuePlaces, CacheLayer> source;
  std::optional<int> padding_layer;
  int heads;
  int parts = 1;  // With cross-attention, the result is an input for a JoinStep.
};

struct JoinStep {
  Place source;
  Place result;
  int parts;
};

// A step of subsample.kernel. Its source is the op's input after this many `halvings`.
struct ImageStep {
  Value input;
  int halvings;
  Place source;
  Place result;
  ImageParameters parameters;
  const Buffer* weights = nullptr;
  const Buffer* first_weights = nullptr;
};

// A kernel with WindowParameters.
struct WindowStep {
  Kernel kernel;
  std::vector<Place> sources;
  Place result;
  const Buffer* weights;
  int reach;
  int workgroups_in_row;
  double cost_of_value;  // In multiply-adds of a large matmul.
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
  Value node;  // The node that determines the step's number of rows.
  std::variant<RowsStep, MatmulStep, AttentionStep, JoinStep, StoreStep, ScoresStep, ImageStep, WindowStep> work;
};

struct Plan {
  Tuning tuning;
  // The matmul variant. It is chosen from the graph and never from a run's number of rows, so that a row's result does
  // not depend on the rest of the batch.
  Variant products;

  std::vector<Step> steps;
  std::vector<Slot> slots;  // The host writes the input to the first slot.
  int buffers = 0;          // The number of buffers. The largest has index 0.
  bool reads_cross_caches = false;
  std::optional<Place> output;
  std::optional<Place> input_of_logits;  // Set if the last node computes logits.
  std::vector<std::string> kernels;      // The result of Program::kernels().
};

Plan make_plan(const Graph& graph, const Weights& weights, const Context& context);

}  // namespace fluister::gpu
