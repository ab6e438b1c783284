#include "backends/reference/reference_device.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "backends/reference/conformer.h"
#include "backends/reference/host_ops.h"
#include "backends/reference/rows.h"
#include "base/errors.h"

namespace fluister {
namespace {

using reference::dot;
using reference::merged;
using reference::normalized;
using reference::Row;
using reference::Rows;

struct ReferenceCache final : Cache {
  explicit ReferenceCache(const CacheShape& shape) : Cache(shape), keys(shape.layers), values(shape.layers) {}
  std::vector<Rows> keys;  // [layer][slot]
  std::vector<Rows> values;
};

Row row_of(const Tensor& tensor, int row) {
  Row values(tensor.columns());
  tensor.read_rows(row, values);
  return values;
}

double gelu(double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }

double activate(double x, Activation activation) {
  if (activation == Activation::silu) return reference::silu(x);
  return activation == Activation::gelu ? gelu(x) : x;
}

void add_to(Row& row, const Row& other) {
  for (std::size_t i = 0; i < row.size(); ++i) row[i] += other[i];
}

void extend(Rows& rows, const Rows& padding) {
  while (rows.size() < padding.size()) rows.push_back(padding[rows.size()]);
}

// If `visible` is empty, no slot is masked.
Row attend(const Row& query, const Rows& keys, const Rows& values, std::span<const std::uint8_t> visible,
           std::size_t head_size) {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < keys.size(); ++slot) {
    if (visible.empty() || (slot < visible.size() && visible[slot] != 0)) slots.push_back(slot);
  }
  if (slots.empty()) fail(ErrorKind::invalid_argument, "attention: a row sees no stored slot.");

  Row result(query.size());
  for (std::size_t head = 0; head < query.size(); head += head_size) {
    std::vector<double> weights(slots.size());
    for (std::size_t i = 0; i < slots.size(); ++i) {
      weights[i] = dot(&query[head], &keys[slots[i]].at(head), head_size) / std::sqrt(head_size);
    }
    const double largest = *std::max_element(weights.begin(), weights.end());
    for (double& weight : weights) weight = std::exp(weight - largest);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t channel = head; channel < head + head_size; ++channel) {
      double sum = 0;
      for (std::size_t i = 0; i < slots.size(); ++i) sum += weights[i] * values[slots[i]][channel];
      result[channel] = static_cast<float>(sum / total);
    }
  }
  return result;
}

// A visitor that computes one node.
struct Evaluator {
  const Run& run;
  const std::vector<Rows>& results;
  int rows;
  int width;

  const Rows& operator[](Value value) const { return results[static_cast<std::size_t>(value)]; }

  Rows multiply(const Rows& inputs, const Affine& weights, Activation activation) const {
    const Row bias = weights.bias ? weights.bias->read_all() : Row(width);
    Rows result(rows, Row(width));
    for (int column = 0; column < width; ++column) {
      throw_if_cancelled(run.cancellation);
      const Row weight = row_of(*weights.weight, column);
      for (int row = 0; row < rows; ++row) {
        const double sum = dot(inputs[row].data(), weight.data(), weight.size()) + bias[column];
        result[row][column] = static_cast<float>(activate(sum, activation));
      }
    }
    return result;
  }

  Rows operator()(const Input&) const {
    Rows result;
    for (auto row = run.input.begin(); row != run.input.end(); row += width) result.emplace_back(row, row + width);
    return result;
  }

  Rows operator()(const Conv1d& op) const {
    const Rows& input = (*this)[op.input];
    Rows patches(rows, Row(op.weight->columns()));
    for (int row = 0; row < rows; ++row) {
      for (int i = 0; i < op.weight->columns(); ++i) {
        const int source = row * op.stride + i % kConvolutionTaps - 1;
        if (source >= 0 && source < std::ssize(input)) patches[row][i] = input[source][i / kConvolutionTaps];
      }
    }
    Rows result = multiply(patches, {op.weight, op.bias}, Activation::gelu);
    for (int row = 0; op.positions && row < rows; ++row) add_to(result[row], row_of(*op.positions, row));
    return result;
  }

  Rows operator()(const Embed& op) const {
    Rows result(rows);
    for (int row = 0; row < rows; ++row) {
      result[row] = row_of(*op.tokens, run.tokens[row]);
      add_to(result[row], row_of(*op.positions, run.positions[row]));
    }
    return result;
  }

  Rows operator()(const LayerNorm& op) const {
    const Row gain = op.gain->read_all();
    const Row bias = op.bias->read_all();
    Rows result = (*this)[op.input];
    for (Row& row : result) {
      row = normalized(row);
      for (int i = 0; i < width; ++i) row[i] = static_cast<float>(static_cast<double>(row[i]) * gain[i] + bias[i]);
    }
    return result;
  }

  Rows operator()(const Linear& op) const {
    Rows result = multiply((*this)[op.input], {op.weight, op.bias}, op.activation);
    for (int row = 0; op.residual && row < rows; ++row) add_to(result[row], (*this)[*op.residual][row]);
    return result;
  }

  Rows operator()(const Attention& op) const {
    const Rows& queries = (*this)[op.queries];
    Rows result;
    const auto attend_next_rows = [&](int count, Rows keys, Rows values, std::span<const std::uint8_t> visible) {
      if (op.padding_layer && run.padding != nullptr && !keys.empty()) {
        const auto& padding = static_cast<const ReferenceCache&>(*run.padding);
        extend(keys, padding.keys[*op.padding_layer]);
        extend(values, padding.values[*op.padding_layer]);
      }
      const std::size_t slots = visible.size() / count;
      for (int row = 0; row < count; ++row) {
        throw_if_cancelled(run.cancellation);
        result.push_back(
            attend(queries[result.size()], keys, values, visible.subspan(row * slots, slots), op.head_size));
      }
    };
    if (const auto* source = std::get_if<KeysAndValues>(&op.source)) {
      attend_next_rows(rows, (*this)[source->keys], (*this)[source->values], {});
      return result;
    }
    const auto [role, layer] = std::get<CacheLayer>(op.source);
    for (const RowGroup& group : run.groups) {
      const auto& cache = static_cast<const ReferenceCache&>(*group.cache(role));
      attend_next_rows(group.rows, cache.keys[layer], cache.values[layer],
                       role == CacheRole::self ? group.visible : group.visible.first(0));
    }
    return result;
  }

  Rows operator()(const Store& op) const {
    const bool whole = op.target.role == CacheRole::cross;
    int row = 0;
    for (const RowGroup& group : run.groups) {
      auto& cache = static_cast<ReferenceCache&>(*group.cache(op.target.role));
      Rows& keys = cache.keys[op.target.layer];
      Rows& values = cache.values[op.target.layer];
      keys.resize(whole ? group.rows : cache.shape().slots);
      values.resize(keys.size());
      for (int member = 0; member < group.rows; ++member, ++row) {
        const int slot = whole ? member : run.slots[row];
        keys[slot] = (*this)[op.source.keys][row];
        values[slot] = (*this)[op.source.values][row];
      }
    }
    return {};
  }

  Rows operator()(const TakeRows& op) const {
    Rows result(rows);
    for (int row = 0; row < rows; ++row) result[row] = (*this)[op.input][run.taken[row]];
    return result;
  }

  Rows operator()(const MergeRows& op) const { return merged((*this)[op.input], op.highest_cost); }

  // Calls `compute` for each group, with a function that gives that group's rows of a value.
  template <typename Compute>
  Rows for_each_group(const Compute& compute) const {
    Rows result;
    for (const RowGroup& group : run.groups) {
      throw_if_cancelled(run.cancellation);
      const Rows own =
          compute([&](Value value) { return std::span((*this)[value]).subspan(result.size(), group.rows); });
      result.insert(result.end(), own.begin(), own.end());
    }
    return result;
  }

  Rows operator()(const Subsample& op) const { return reference::subsampled(op, (*this)[op.input]); }

  Rows operator()(const GatedConvolution& op) const {
    return for_each_group([&](const auto& of) { return reference::convolved(op, of(op.input), of(op.gates)); });
  }

  Rows operator()(const RelativeAttention& op) const {
    return for_each_group([&](const auto& of) {
      return reference::attended(op, of(op.queries), of(op.source.keys), of(op.source.values));
    });
  }

  Rows operator()(const Conv2d& op) const {
    return reference::compute(op, (*this)[op.input], op.residual ? &(*this)[*op.residual] : nullptr);
  }

  Rows operator()(const DenseLayer& op) const {
    Rows joined(rows);
    for (const Value input : op.inputs) {
      for (int row = 0; row < rows; ++row)
        joined[row].insert(joined[row].end(), (*this)[input][row].begin(), (*this)[input][row].end());
    }
    return reference::compute(op, std::move(joined));
  }

  Rows operator()(const PooledNorm& op) const { return reference::compute(op, (*this)[op.input]); }
  Rows operator()(const ContextGate& op) const {
    return reference::compute(op, (*this)[op.input], (*this)[op.context]);
  }
  Rows operator()(const Lstm& op) const { return reference::compute(op, (*this)[op.input], run.state); }

  Rows operator()(const AttentionScores& op) const {
    Rows result;
    for (const RowGroup& group : run.groups) {
      for (int member = 0; member < group.rows; ++member) {
        Row scores;
        for (const auto& [queries, layer, index] : op.heads) {
          const std::size_t end = scores.size() + op.slots;
          const float* query = &(*this)[queries][result.size()][index * op.head_size];
          for (const Row& key : static_cast<const ReferenceCache&>(*group.cross).keys[layer]) {
            scores.push_back(
                static_cast<float>(dot(query, &key[index * op.head_size], op.head_size) / std::sqrt(op.head_size)));
          }
          scores.resize(end);
        }
        result.push_back(std::move(scores));
      }
    }
    return result;
  }
};

class ReferenceProgram final : public Program {
 public:
  explicit ReferenceProgram(Graph graph) : graph_(std::move(graph)), last_reader_(graph_.nodes.size()) {
    for (std::size_t node = 0; node < graph_.nodes.size(); ++node) {
      for (const Value input : inputs_of(graph_.nodes[node].op)) last_reader_[static_cast<std::size_t>(input)] = node;
    }
  }

  void run(const Run& run) override {
    std::vector<int> live_rows;
    count_live_rows(graph_, run, live_rows);
    std::vector<Rows> results;
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) {
      throw_if_cancelled(run.cancellation);
      const Node& node = graph_.nodes[index];
      results.push_back(std::visit(Evaluator{run, results, live_rows[index], node.shape.width}, node.op));
      for (std::size_t earlier = 0; earlier < index; ++earlier) {
        if (last_reader_[earlier] == index) results[earlier] = {};
      }
    }
    auto output = run.output.begin();
    for (const Row& row : results.back()) output = std::copy(row.begin(), row.end(), output);
  }

  std::vector<std::string> kernels() const override { return {graph_.nodes.size(), "scalar, in double precision"}; }

 private:
  Graph graph_;
  std::vector<std::size_t> last_reader_;
};

class ReferenceDevice final : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }
  ThreadPool& threads() override { return threads_; }
  std::optional<std::string> check(const Graph&) const override { return std::nullopt; }

  std::unique_ptr<Cache> make_cache(const CacheShape& shape) override {
    return std::make_unique<ReferenceCache>(shape);
  }

  // Programs read the tensors themselves.
  std::shared_ptr<const DeviceWeights> load_weights(std::span<const Graph>, PreparedParts&,
                                                    const Cancellation*) override {
    return nullptr;
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights>) override {
    return std::make_unique<ReferenceProgram>(graph);
  }

 private:
  DeviceInfo info_ = {"reference", "CPU", "scalar", Precision::float32, 1};
  ThreadPool threads_{1};
};

}  // namespace

std::unique_ptr<Device> make_reference_device() { return std::make_unique<ReferenceDevice>(); }

}  // namespace fluister
