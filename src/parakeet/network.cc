#include "parakeet/network.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/memory.h"
#include "runtime/memory_limits.h"
#include "runtime/weight_cache.h"

namespace fluister::parakeet {
namespace {

constexpr double kDeviationEpsilon = 1e-5;
// The program itself, the activations of a full pass, and the weights that stay in floats.
constexpr double kMemoryBesideWeights = 150e6;
// A pass takes many short clips, so callers should offer this many.
constexpr int kUsualWindowsPerPass = 8;

// Gives each mel bin a mean of 0 and a sample standard deviation of 1.
void normalize(std::span<const float> mel, std::size_t bins, std::vector<float>& out) {
  const std::size_t frames = mel.size() / bins;
  std::vector<double> means(bins);
  std::vector<double> factors(bins);
  for (std::size_t row = 0; row < mel.size(); row += bins) {
    for (std::size_t bin = 0; bin < bins; ++bin) means[bin] += mel[row + bin];
  }
  for (double& mean : means) mean /= static_cast<double>(frames);
  for (std::size_t row = 0; row < mel.size(); row += bins) {
    for (std::size_t bin = 0; bin < bins; ++bin)
      factors[bin] += (mel[row + bin] - means[bin]) * (mel[row + bin] - means[bin]);
  }
  for (double& factor : factors)
    factor = 1 / (std::sqrt(factor / static_cast<double>(std::max<std::size_t>(frames - 1, 1))) + kDeviationEpsilon);
  out.resize(mel.size());
  for (std::size_t row = 0; row < mel.size(); row += bins) {
    for (std::size_t bin = 0; bin < bins; ++bin)
      out[row + bin] = static_cast<float>((mel[row + bin] - means[bin]) * factors[bin]);
  }
}

float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }
// Several times as fast as std::tanh.
float tanh_of(float x) { return 2 * sigmoid(2 * x) - 1; }

}  // namespace

Network::Network(const ParakeetCheckpoint& checkpoint, Device& device, PreparedParts& prepared,
                 const Cancellation* cancellation)
    : dimensions_(checkpoint.dimensions),
      has_ggml_lstm_(checkpoint.has_ggml_lstm),
      device_(device),
      graphs_(build_graphs(checkpoint)) {
  const std::shared_ptr<const DeviceWeights> weights = device.load(graphs_, prepared, cancellation);
  for (const Graph& one : graphs_) programs_.push_back(device.compile(one, weights));
}

int Network::rows_for(std::span<const float> mel) const {
  return divide_up(static_cast<int>(mel.size()) / dimensions_.mel_bins, dimensions_.frames_per_row());
}

void Network::add_work(GraphName name, std::span<const int> group_rows, Work& work) const {
  const GraphCosts costs = costs_of(graph(name), group_rows);
  work.multiply_adds += costs.multiply_adds;
  work.bytes += costs.weights * device_.value_sizes().weight;
}

std::span<const float> Network::encode(std::span<const std::span<const float>> mels, TimingSheet& timings,
                                       const Cancellation* cancellation) {
  Stopwatch watch;
  std::vector<RowGroup> groups;
  std::vector<int> rows;
  hidden_.clear();
  for (const std::span<const float> mel : mels) {
    groups.push_back({.rows = rows.emplace_back(rows_for(mel))});
    normalize(mel, dimensions_.mel_bins, input_);
    const std::size_t size = static_cast<std::size_t>(rows.back()) * dimensions_.width;
    hidden_.resize(hidden_.size() + size);
    program(GraphName::subsample)
        .run({.input = input_, .output = std::span(hidden_).last(size), .cancellation = cancellation});
  }
  encoded_.resize(hidden_.size() / dimensions_.width * dimensions_.decoder_width);
  program(GraphName::encode)
      .run({.input = hidden_, .groups = groups, .output = encoded_, .cancellation = cancellation});
  Work work;
  for (const GraphName name : {GraphName::subsample, GraphName::encode}) add_work(name, rows, work);
  timings.add(Stage::encode, watch.lap(), work);
  return encoded_;
}

void Network::run_on_input(GraphName name, std::vector<float>& output) {
  const std::size_t depth = graph(name).nodes.front().shape.width;
  const std::size_t width = graph(name).nodes.back().shape.width;
  const auto rows = static_cast<int>(input_.size() / depth);
  output.resize(rows * width);
  for (int first = 0; first < rows; first += kMaxDecoderRows) {
    const int count = std::min(kMaxDecoderRows, rows - first);
    program(name).run({.input = std::span(input_).subspan(first * depth, count * depth),
                       .output = std::span(output).subspan(first * width, count * width)});
    add_work(name, {&count, 1}, decoder_work_);
  }
}

void Network::embed(std::span<const Advance> rows) {
  const std::size_t width = dimensions_.decoder_width;
  const std::int32_t position = 0;
  hidden_.resize(rows.size() * width);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    program(GraphName::embed)
        .run({.tokens = {&rows[row].token, 1},
              .positions = {&position, 1},
              .output = std::span(hidden_).subspan(row * width, width)});
  }
}

// Replaces the layer's input in `hidden_` by its output.
void Network::run_lstm(int layer, std::span<const Advance> rows) {
  const std::size_t width = dimensions_.decoder_width;
  input_.resize(rows.size() * 2 * width);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::copy_n(&hidden_[row * width], width, &input_[2 * row * width]);
    std::copy_n(&rows[row].prediction->outputs[layer * width], width, &input_[(2 * row + 1) * width]);
  }
  run_on_input(static_cast<GraphName>(static_cast<int>(GraphName::first_lstm) + layer), gates_);
  const std::size_t candidate = (has_ggml_lstm_ ? 3 : 2) * width;
  const std::size_t output = (has_ggml_lstm_ ? 2 : 3) * width;
  device_.threads().for_each(static_cast<int>(rows.size()), [&](std::size_t row, int) {
    const float* gates = &gates_[4 * row * width];
    Prediction& prediction = *rows[row].prediction;
    for (std::size_t i = 0; i < width; ++i) {
      float& cell = prediction.cells[layer * width + i];
      cell = sigmoid(gates[width + i]) * cell + sigmoid(gates[i]) * tanh_of(gates[candidate + i]);
      hidden_[row * width + i] = prediction.outputs[layer * width + i] = sigmoid(gates[output + i]) * tanh_of(cell);
    }
  });
}

void Network::advance(std::span<const Advance> rows) {
  const std::size_t width = dimensions_.decoder_width;
  for (const Advance& row : rows) {
    row.prediction->outputs.resize(dimensions_.decoder_layers * width);
    row.prediction->cells.resize(dimensions_.decoder_layers * width);
    row.prediction->term.resize(width);
  }
  embed(rows);
  for (int layer = 0; layer < dimensions_.decoder_layers; ++layer) run_lstm(layer, rows);
  input_ = hidden_;
  run_on_input(GraphName::predict, hidden_);
  for (std::size_t row = 0; row < rows.size(); ++row)
    std::copy_n(&hidden_[row * width], width, rows[row].prediction->term.begin());
}

void Network::join(std::span<const Pair> pairs, Logits& logits) {
  const std::size_t width = dimensions_.decoder_width;
  input_.resize(pairs.size() * width);
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    std::ranges::transform(pairs[row].encoded, pairs[row].prediction->term, &input_[row * width],
                           [](float encoded, float predicted) { return std::max(encoded + predicted, 0.0f); });
  }
  run_on_input(GraphName::durations, logits.durations);

  const std::size_t padded = graph(GraphName::tokens).nodes.front().shape.width;
  hidden_ = input_;
  input_.assign(pairs.size() * padded, 0);
  for (std::size_t row = 0; row < pairs.size(); ++row)
    *std::copy_n(&hidden_[row * width], width, &input_[row * padded]) = 1;
  run_on_input(GraphName::tokens, logits.tokens);
}

void Network::trace(std::string_view label, GraphName name, const ModelOptions& options) const {
  trace_kernels(label, graph(name), program(name), device_, options);
}

Instance::Instance(const ParakeetCheckpoint& checkpoint, std::uint64_t fingerprint, const ModelOptions& options)
    : ModelInstance(options.device) {
  if (!has_conformer_ops(device()))
    fail(ErrorKind::device,
         "{} cannot run a Parakeet model: it lacks the ops of a Conformer. Use cpu, vulkan or opencl, or a Whisper "
         "model.",
         name());
  double weights = 0;
  for (const auto& [tensor_name, tensor] : checkpoint.tensors)
    weights += static_cast<double>(tensor->rows()) * tensor->columns();
  spare_memory(weights * device().value_sizes().held_weight + kMemoryBesideWeights, options.max_memory, free_memory());

  WeightCache cache(checkpoint, fingerprint, device(), options);
  prepared_file_ = cache.take_file();
  network_ = std::make_unique<Network>(checkpoint, device(), cache.parts(), options.cancellation);
  cache.keep();
  prepared_path_ = cache.path();
}

ModelInstance::Limits Instance::limits() const {
  return {.batch_windows = kUsualWindowsPerPass, .max_decoder_rows = kMaxDecoderRows};
}

void Instance::prepare_encoder(const ModelOptions& options) {
  network_->trace("subsample", GraphName::subsample, options);
  network_->trace("encode", GraphName::encode, options);
}

void Instance::prepare_decoder(const ModelOptions& options) {
  network_->trace("lstm", GraphName::first_lstm, options);
  network_->trace("join", GraphName::tokens, options);
}

}  // namespace fluister::parakeet
