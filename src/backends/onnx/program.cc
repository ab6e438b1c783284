#include "backends/onnx/program.h"

#include <algorithm>
#include <array>
#include <list>
#include <utility>

#include "backends/onnx/calibration.h"
#include "backends/onnx/session.h"
#include "base/errors.h"
#include "base/half.h"

namespace fluister::onnx {
namespace {

// The number of compiled layouts to keep for each part. Each holds a copy of the weights. Searches with up to five
// hypotheses share one layout, and a wider search needs another.
constexpr std::size_t kLayoutsKept = 2;

// At int8, graphs that use caches or padding run in float16, because those are not calibrated.
Format format_for(Precision precision, bool uses_caches) {
  if (precision == Precision::float32) return Format::float32;
  return precision == Precision::int8 && !uses_caches ? Format::quantized : Format::float16;
}

std::vector<float> host_rows(const Op& op, int width, const Run& run, const HostValues& values) {
  std::vector<float> rows;
  if (const auto* embed = std::get_if<Embed>(&op)) {
    std::vector<float> token(width);
    std::vector<float> position(width);
    for (std::size_t row = 0; row < run.tokens.size(); ++row) {
      embed->tokens->read_rows_checked(run.tokens[row], token);
      embed->positions->read_rows_checked(run.positions[row], position);
      std::transform(token.begin(), token.end(), position.begin(), std::back_inserter(rows), std::plus());
    }
  } else if (const auto* take = std::get_if<TakeRows>(&op)) {
    for (const std::int32_t row : run.taken) {
      const auto first = values[static_cast<int>(take->input)].begin() + std::ptrdiff_t{row} * width;
      rows.insert(rows.end(), first, first + width);
    }
  } else {
    rows.assign(run.input.begin(), run.input.end());
  }
  return rows;
}

int slots_of(const Cache* cache) { return cache == nullptr ? 0 : cache->shape().slots; }

class OnnxProgram final : public Program {
 public:
  OnnxProgram(const Graph& graph, Engine& engine)
      : graph_(graph),
        engine_(engine),
        plan_(make_plan(graph,
                        engine.bytes_in_part() / (precision() == Precision::float32 ? sizeof(float) : sizeof(Half)))),
        sessions_(plan_.parts.size()) {}

  void prepare(const Preparation& preparation) override {
    keeps_compiled_ = true;
    // A graph with caches cannot be compiled yet, because their sizes are known only when it runs.
    if (plan_.uses_caches || !preparation.examples) return;
    const Format format = format_for(precision(), false);
    if (format == Format::quantized && ranges_.empty()) ranges_ = calibrate(engine_, graph_, preparation);
    for (std::size_t part = 1; part < plan_.parts.size(); ++part) {
      throw_if_cancelled(preparation.cancellation);
      session(part, {graph_[plan_.parts[part].inputs.front()].shape.rows}, format, [&] {
        preparation.tell(fmt::format("Compiling the encoder for {}, part {} of {}. Later runs will load it.",
                                     engine_.info().name, part, plan_.parts.size() - 1));
      });
    }
    if (!engine_.keeps_all())
      preparation.tell("The result cannot be saved for later runs. Set FLUISTER_CACHE to a writable folder.");
  }

  void run(const Run& run) override {
    count_live_rows(graph_, run, live_rows_);
    const Format format = format_for(precision(), plan_.uses_caches || run.padding != nullptr);
    if (format == Format::quantized && ranges_.empty()) {
      ranges_ = measure_ranges(engine_, graph_, {{run.input.begin(), run.input.end()}}, run.cancellation);
    }
    HostValues values(graph_.nodes.size());
    for (std::size_t index = 0; index < plan_.parts.size(); ++index) {
      const Part& part = plan_.parts[index];
      if (part.is_on_host) {
        const Node& node = graph_.nodes[part.first];
        values[part.first] = host_rows(node.op, node.shape.width, run, values);
      } else {
        run_part(index, run, format, values);
      }
      for (const Value spent : part.last_uses) values[static_cast<int>(spent)] = std::vector<float>();
    }
    throw_if_cancelled(run.cancellation);
    std::copy(values.back().begin(), values.back().end(), run.output.begin());
  }

  std::vector<std::string> kernels() const override {
    constexpr std::array kFormats = {"float32", "float16", "int8 weights and 16-bit activations"};
    const char* format = kFormats.at(static_cast<int>(format_for(precision(), plan_.uses_caches)));
    std::vector<std::string> kernels;
    for (const Part& part : plan_.parts) {
      kernels.resize(
          part.end, part.is_on_host ? "the host, in floats" : fmt::format("{}, in {}", engine_.info().library, format));
    }
    return kernels;
  }

 private:
  struct Compiled {
    Layout layout;
    Format format;
    Session session;
  };

  Precision precision() const { return engine_.info().precision; }

  Session& session(std::size_t part, const Layout& layout, Format format, const std::function<void()>& on_compile) {
    std::list<Compiled>& known = sessions_[part];
    const auto found = std::find_if(known.begin(), known.end(),
                                    [&](const Compiled& one) { return one.layout == layout && one.format == format; });
    if (found != known.end()) {
      known.splice(known.begin(), known, found);
      return known.front().session;
    }
    if (known.size() == kLayoutsKept) known.pop_back();
    Translation translation = translate(graph_, plan_.parts[part], layout, format, ranges_);
    Ort::Session opened =
        keeps_compiled_ ? engine_.open_and_keep(translation.model, on_compile) : engine_.open(translation.model);
    known.push_front({layout, format, {engine_, std::move(opened), std::move(translation)}});
    return known.front().session;
  }

  void run_part(std::size_t index, const Run& run, Format format, HostValues& values) {
    const Part& part = plan_.parts[index];
    const RowGroup all = {live_rows_[static_cast<int>(part.inputs.front())]};
    const std::span groups = part.uses_caches ? run.groups : std::span(&all, 1);
    if (!plan_.runs_in_passes && groups.size() != 1) {
      fail(ErrorKind::invalid_argument, "{} stores one window at a time.", engine_.info().name);
    }
    int first_row = 0;
    for (const RowGroup& group : groups) {
      const int rows = plan_.runs_in_passes ? group.rows : all.rows;
      const Layout layout = {plan_.runs_in_passes ? kRowsInPass : rows, slots_of(group.self), slots_of(group.cross),
                             slots_of(run.padding)};
      Session& compiled = session(index, layout, format, [] {});
      for (int member = 0; member < rows; member += layout.rows) {
        throw_if_cancelled(run.cancellation);
        compiled.run(run, {first_row + member, std::min(layout.rows, rows - member), &group, member}, values, ranges_);
      }
      first_row += rows;
    }
  }

  Graph graph_;
  Engine& engine_;
  Plan plan_;
  std::vector<std::list<Compiled>> sessions_;  // For each part, most recently used first.
  bool keeps_compiled_ = false;  // Set by prepare(), so that the many small graphs of the checks are not saved.
  Ranges ranges_;
  std::vector<int> live_rows_;
};

}  // namespace

std::unique_ptr<Program> make_program(const Graph& graph, Engine& engine) {
  return std::make_unique<OnnxProgram>(graph, engine);
}

}  // namespace fluister::onnx
