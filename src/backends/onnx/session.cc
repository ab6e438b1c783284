#include "backends/onnx/session.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/half.h"

namespace fluister::onnx {
namespace {

using PortKind = Port::Kind;

KeyValueCache& cache_of(const Port& port, const Pass& pass) {
  return static_cast<KeyValueCache&>(*(port.kind == PortKind::self ? pass.group->self : pass.group->cross));
}

Ort::Value zeros_for(const Port& port) {
  Ort::Value tensor = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), port.dims.data(), port.dims.size(),
                                               static_cast<ONNXTensorElementDataType>(port.element));
  std::memset(tensor.GetTensorMutableRawData(), 0, tensor.GetTensorSizeInBytes());
  return tensor;
}

// The mask covers the cache's own slots, followed by the padding's. Of the padding, only the slots from index `stored`
// on are visible.
void fill_slot_mask(std::span<bool> mask, int stored, const Cache* padding, int own_slots) {
  std::fill_n(mask.begin(), stored, true);
  if (std::ssize(mask) == own_slots) return;
  const int end = static_cast<const KeyValueCache*>(padding)->stored_slots;
  if (stored < end) std::fill_n(mask.begin() + own_slots + stored, end - stored, true);
}

void write_numbers(std::span<const float> numbers, const Port& port, void* to) {
  if (port.element == Element::float32) {
    std::copy(numbers.begin(), numbers.end(), static_cast<float*>(to));
  } else {
    to_float16(numbers, {static_cast<std::byte*>(to), numbers.size() * sizeof(Half)});
  }
}

// Rows past those of the pass stay zero.
Ort::Value make_input(const Port& port, const Run& run, const Pass& pass, const HostValues& values) {
  Ort::Value tensor = zeros_for(port);
  void* data = tensor.GetTensorMutableRawData();
  const auto width = static_cast<std::size_t>(port.dims.back());
  if (port.kind == PortKind::value) {
    write_numbers(std::span(values[port.index]).subspan(pass.first_row * width, pass.rows * width), port, data);
  } else if (port.kind == PortKind::self_mask) {
    const std::size_t slots = pass.group->masked_slots();
    for (int row = 0; row < pass.rows; ++row) {
      std::copy_n(&pass.group->visible[(pass.first_member + row) * slots], slots,
                  static_cast<bool*>(data) + row * width);
    }
  } else if (port.kind == PortKind::cross_mask) {
    const KeyValueCache& cache = cache_of(port, pass);
    fill_slot_mask({static_cast<bool*>(data), width}, cache.stored_slots, run.padding, cache.shape().slots);
  } else if (port.kind == PortKind::rows_mask) {
    const int rows = static_cast<int>(width) - run.padding->shape().slots;
    fill_slot_mask({static_cast<bool*>(data), width}, rows, run.padding, rows);
  } else if (port.kind == PortKind::stored_mask) {
    for (const std::int32_t slot : run.slots.subspan(pass.first_row, pass.rows)) static_cast<bool*>(data)[slot] = true;
  } else if (port.kind == PortKind::slot_sources) {
    std::vector<float> sources(port.dims.front() * width);
    for (int row = 0; row < pass.rows; ++row) {
      float* of_slot = &sources[run.slots[pass.first_row + row] * width];
      std::fill_n(of_slot, width, 0.0f);
      of_slot[row] = 1;
    }
    write_numbers(sources, port, data);
  }
  return tensor;
}

// Returns null if the port is not a cache tensor, or if that tensor was never stored.
const Ort::Value* stored_tensor(const Port& port, const Run& run, const Pass& pass) {
  const Ort::Value* tensor = nullptr;
  if (port.kind == PortKind::self || port.kind == PortKind::cross) tensor = &cache_of(port, pass).tensors[port.index];
  if (port.kind == PortKind::padding) tensor = &static_cast<const KeyValueCache*>(run.padding)->tensors[port.index];
  return tensor != nullptr && static_cast<const OrtValue*>(*tensor) != nullptr ? tensor : nullptr;
}

void append_rows(const Port& port, const Ort::Value& tensor, std::size_t rows, std::vector<float>& to) {
  const std::size_t count = rows * port.dims.back();
  if (port.element == Element::float32) {
    to.insert(to.end(), tensor.GetTensorData<float>(), tensor.GetTensorData<float>() + count);
    return;
  }
  const auto* halves = static_cast<const Half*>(tensor.GetTensorRawData());
  to.resize(to.size() + count);
  std::transform(halves, halves + count, to.end() - static_cast<std::ptrdiff_t>(count), to_float);
}

}  // namespace

KeyValueCache::KeyValueCache(const CacheShape& shape) : Cache(shape) {
  for (int index = 0; index < 2 * shape.layers; ++index) tensors.emplace_back(nullptr);
}

Session::Session(Engine& engine, Ort::Session session, Translation translation)
    : engine_(engine),
      session_(std::move(session)),
      inputs_(std::move(translation.inputs)),
      outputs_(std::move(translation.outputs)) {}

void Session::run(const Run& run, const Pass& pass, HostValues& values, Ranges& ranges) {
  engine_.attempt("run a graph", [&] { bind_and_run(run, pass, values, ranges); });
}

void Session::bind_and_run(const Run& run, const Pass& pass, HostValues& values, Ranges& ranges) {
  Ort::IoBinding binding(session_);
  for (const Port& port : inputs_) {
    const Ort::Value* stored = stored_tensor(port, run, pass);
    if (stored != nullptr) binding.BindInput(port.name.c_str(), *stored);
    if (stored == nullptr) binding.BindInput(port.name.c_str(), make_input(port, run, pass, values));
  }
  const std::vector<std::string> names = session_.GetOutputNames();
  const std::vector<Ort::ConstMemoryInfo> places = session_.GetMemoryInfoForOutputs();
  const Ort::MemoryInfo host = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  for (const Port& port : outputs_) {
    const bool stays = port.kind == PortKind::self || port.kind == PortKind::cross;
    const OrtMemoryInfo* own = places.at(std::find(names.begin(), names.end(), port.name) - names.begin());
    binding.BindOutput(port.name.c_str(), stays ? own : host);
  }
  binding.SynchronizeInputs();
  session_.Run(Ort::RunOptions(), binding);
  binding.SynchronizeOutputs();

  std::vector<Ort::Value> results = binding.GetOutputValues();
  auto result = results.begin();
  for (const Port& port : outputs_) {
    Ort::Value& tensor = *result++;
    if (port.kind == PortKind::value) {
      // A strided convolution gives fewer rows than the pass has, and a short pass leaves spare rows.
      append_rows(port, tensor, std::min<std::size_t>(port.dims.front(), pass.rows), values[port.index]);
    } else if (port.kind == PortKind::extremes) {
      Range& range = ranges[port.measured];
      range = {std::min(range.least, tensor.GetTensorData<float>()[0]),
               std::max(range.most, tensor.GetTensorData<float>()[1])};
    } else {
      KeyValueCache& cache = cache_of(port, pass);
      cache.tensors[port.index] = std::move(tensor);
      cache.stored_slots = pass.group->rows;
    }
  }
}

}  // namespace fluister::onnx
