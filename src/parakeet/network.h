#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/timing_sheet.h"
#include "parakeet/parakeet_graphs.h"
#include "parakeet/transducer.h"
#include "runtime/model_instance.h"
#include "runtime/prepared_file.h"

namespace fluister::parakeet {

// Runs a model's graphs on one device. The LSTM's gates and the joint network's ReLU are computed on the host, because
// they are a few thousand values between two steps of the search. Only one thread at a time may use it.
class Network final : public Transducer {
 public:
  // `device` must outlive this. `prepared` is as for Device::load().
  Network(const ParakeetCheckpoint& checkpoint, Device& device, PreparedParts& prepared,
          const Cancellation* cancellation);

  int rows_for(std::span<const float> mel) const;

  // Takes the mel spectrograms of windows that fit in one pass, and normalizes each. Returns their rows one after
  // another, [rows][decoder width], which are valid until the next call.
  std::span<const float> encode(std::span<const std::span<const float>> mels, TimingSheet& timings,
                                const Cancellation* cancellation);

  void advance(std::span<const Advance> rows) override;
  void join(std::span<const Pair> pairs, Logits& logits) override;

  // What the decoder's graphs have done since the last call.
  Work take_decoder_work() { return std::exchange(decoder_work_, {}); }

  void trace(std::string_view label, GraphName name, const ModelOptions& options) const;

 private:
  const Graph& graph(GraphName name) const { return graphs_[static_cast<std::size_t>(name)]; }
  Program& program(GraphName name) const { return *programs_[static_cast<std::size_t>(name)]; }
  void add_work(GraphName name, std::span<const int> group_rows, Work& work) const;
  // Runs a decoder graph on any number of rows of `input_`.
  void run_on_input(GraphName name, std::vector<float>& output);
  void embed(std::span<const Advance> rows);
  void run_lstm(int layer, std::span<const Advance> rows);

  Dimensions dimensions_;
  bool has_ggml_lstm_;
  Device& device_;
  std::vector<Graph> graphs_;
  std::vector<std::unique_ptr<Program>> programs_;
  std::vector<float> input_;
  std::vector<float> hidden_;
  std::vector<float> gates_;
  std::vector<float> encoded_;
  Work decoder_work_;
};

// A network with its own device, and with weights from the cache of packed weights.
class Instance final : public ModelInstance {
 public:
  Instance(const ParakeetCheckpoint& checkpoint, std::uint64_t fingerprint, const ModelOptions& options);

  Network& network() const { return *network_; }

  Limits limits() const override;
  std::filesystem::path prepared_path() const override { return prepared_path_; }
  void prepare_encoder(const ModelOptions& options) override;
  void prepare_decoder(const ModelOptions& options) override;

 private:
  std::unique_ptr<PreparedFile> prepared_file_;
  std::filesystem::path prepared_path_;
  std::unique_ptr<Network> network_;
};

}  // namespace fluister::parakeet
