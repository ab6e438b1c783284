// Runs every graph of a model's shape once, at the sizes of a transcription, and ignores the results. The device is not
// checked, so its driver may be one that compiles kernels and computes nothing. Prints the device's kernel variants.

#include <algorithm>
#include <iostream>

#include "backends/devices.h"
#include "parakeet/parakeet_graphs.h"
#include "transcribe/model_shapes.h"
#include "whisper/formats/random_weights.h"
#include "whisper/forward/whisper_graphs.h"
#include "whisper/search/decoder_rows.h"

namespace fluister::bench {
namespace {

// Runs the program on zeros, if the graph takes rows of floats.
void run(Program& program, const Graph& graph, Run arguments, int input_rows, int output_rows) {
  const std::vector<float> input(static_cast<std::size_t>(input_rows) * graph.nodes.front().shape.width);
  std::vector<float> output(static_cast<std::size_t>(output_rows) * graph.nodes.back().shape.width);
  arguments.input = input;
  arguments.output = output;
  program.run(arguments);
}

// Layers repeat their kernels, so one of each kind is enough.
void run_graphs(Device& device, Dimensions dimensions) {
  dimensions.encoder.layers = dimensions.decoder.layers = 1;
  const WhisperCheckpoint model = random_checkpoint(dimensions);
  const WhisperGraphs graphs(model);
  PreparedParts prepared;
  const auto weights = device.load(graphs.all(), prepared, nullptr);
  const int frames = dimensions.encoder.positions;
  const auto padding = device.make_cache({CacheRole::cross, 1, dimensions.encoder.heads, frames});
  const auto cross = device.make_cache({CacheRole::cross, 1, dimensions.decoder.heads, frames});
  const auto self = device.make_cache({CacheRole::self, 1, dimensions.decoder.heads, dimensions.decoder.positions});

  RowGroup group = {.rows = frames, .cross = padding.get()};
  run(*device.compile(graphs.freeze(), weights), graphs.freeze(), {.groups = {&group, 1}}, 2 * frames, frames);
  const auto encode = device.compile(graphs.encode(), weights);
  run(*encode, graphs.encode(), {}, 2 * frames, frames);
  run(*encode, graphs.encode(), {.padding = padding.get()}, 2 * (frames / 3), frames / 3);
  group = {frames, self.get(), cross.get()};
  run(*device.compile(graphs.project(), weights), graphs.project(), {.groups = {&group, 1}}, frames, 0);

  const auto decode = device.compile(graphs.decode(), weights);
  const auto align = device.compile(graphs.align(), weights);
  // A greedy step, a step of five beams, and a prompt.
  for (const int count : {1, 5, 40}) {
    const DecoderRows rows = sequence_rows(std::vector<Token>(count), 0);
    group.rows = count;
    group.visible = rows.visible;
    Run arguments = {{}, rows.tokens, rows.positions, rows.slots, {}, {&group, 1}};
    run(*align, graphs.align(), arguments, 0, count);
    arguments.taken = std::span(rows.positions).first(std::min(count, 5));
    run(*decode, graphs.decode(), arguments, 0, static_cast<int>(arguments.taken.size()));
  }
}

// Only the encoder, because the cpu device decodes.
void run_graphs(Device& device, parakeet::Dimensions dimensions) {
  constexpr int kFrames = 2000;
  constexpr int kRows = kFrames / 8;
  dimensions.layers = 1;
  const std::vector<Graph> graphs = parakeet::build_graphs(parakeet::random_checkpoint(dimensions));
  const Graph& subsample = graphs[static_cast<int>(parakeet::GraphName::subsample)];
  const Graph& encode = graphs[static_cast<int>(parakeet::GraphName::encode)];
  const RowGroup group = {.rows = kRows};
  run(*device.load_and_compile(subsample), subsample, {}, kFrames, kRows);
  run(*device.load_and_compile(encode), encode, {.groups = {&group, 1}}, kRows, kRows);
}

void dry_run(std::span<char*> arguments) {
  if (arguments.size() < 3)
    fail(ErrorKind::invalid_argument, "Usage: fluister-dry-run DEVICE PRECISION SHAPE [KEY=VALUE...]");
  DeviceOptions options = {.name = arguments[0], .precision = parse_precision(arguments[1]), .cache_folder = ""};
  for (const char* setting : arguments.subspan(3)) add_device_setting(options, setting);
  const std::unique_ptr<Device> device = make_device(options);
  std::visit([&](const auto& dimensions) { run_graphs(*device, dimensions); }, find_shape(arguments[2]));
  std::cout << "hardware " << device->info().hardware << '\n';
  for (const auto& [kind, names] : device->info().variants) {
    for (const std::string& name : names) std::cout << "variant " << kind << '=' << name << '\n';
  }
}

}  // namespace
}  // namespace fluister::bench

int main(int count, char** arguments) {
  try {
    fluister::bench::dry_run(std::span(arguments, count).subspan(1));
  } catch (const std::exception& error) {
    std::cerr << "fluister-dry-run: " << error.what() << '\n';
    return 1;
  }
}
