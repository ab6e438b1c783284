#include "backends/onnx/calibration.h"

#include <bit>
#include <sstream>
#include <utility>

#include "backends/onnx/session.h"
#include "base/errors.h"

namespace fluister::onnx {
namespace {

// Increase this whenever the values of a translated graph or their names change.
constexpr int kRangesVersion = 2;

std::string hash_of_floats(const std::vector<float>& values) {
  return KeptFiles::hash_of({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
}

}  // namespace

Ranges measure_ranges(Engine& engine, const Graph& graph, const std::vector<std::vector<float>>& inputs,
                      const Cancellation* cancellation) {
  std::vector<HostValues> examples(inputs.size(), HostValues(graph.nodes.size()));
  for (std::size_t index = 0; index < inputs.size(); ++index) examples[index].front() = inputs[index];
  Ranges ranges;
  // Use the smallest possible parts, so that few weights and scores are in memory at once.
  const Plan plan = make_plan(graph, 0);
  for (const Part& part : plan.parts) {
    if (part.is_on_host) continue;
    const Value input = part.inputs.front();
    const int rows = static_cast<int>(examples.front()[static_cast<int>(input)].size()) / graph[input].shape.width;
    Translation translation = translate(graph, part, {rows}, Format::measuring, {});
    Ort::Session opened = engine.open_on_cpu(translation.model);
    Session session(engine, std::move(opened), std::move(translation));
    for (HostValues& values : examples) {
      throw_if_cancelled(cancellation);
      session.run({}, {.rows = rows}, values, ranges);
      for (const Value spent : part.last_uses) values[static_cast<int>(spent)] = std::vector<float>();
    }
  }
  return ranges;
}

Ranges calibrate(Engine& engine, const Graph& graph, const Preparation& preparation) {
  const std::vector<std::vector<float>> inputs = preparation.examples();
  std::string contents = std::to_string(kRangesVersion);
  for (const std::vector<float>& input : inputs) contents += hash_of_floats(input);
  for (const Node& node : graph.nodes) {
    throw_if_cancelled(preparation.cancellation);
    for (const TensorPointer& tensor : tensors_of(node.op)) contents += hash_of_floats(tensor->read_all());
  }
  const std::string file = KeptFiles::hash_of(contents) + ".ranges";

  // The floats are saved as their bit patterns, so that they are read back exactly in any locale.
  Ranges ranges;
  std::istringstream kept(engine.find_kept(file));
  kept.imbue(std::locale::classic());
  std::string name;
  for (std::uint32_t least = 0, most = 0; kept >> name >> least >> most;) {
    ranges[name] = {std::bit_cast<float>(least), std::bit_cast<float>(most)};
  }
  if (!ranges.empty()) return ranges;

  preparation.tell(
      fmt::format("Calibrating {} on built-in speech. Later runs will reuse the result.", engine.info().name));
  ranges = measure_ranges(engine, graph, inputs, preparation.cancellation);
  std::string lines;
  for (const auto& [value, range] : ranges) {
    lines += fmt::format("{} {} {}\n", value, std::bit_cast<std::uint32_t>(range.least),
                         std::bit_cast<std::uint32_t>(range.most));
  }
  engine.keep(file, lines);
  return ranges;
}

}  // namespace fluister::onnx
