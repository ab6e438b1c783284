#pragma once

#include <span>
#include <vector>

#include "backends/onnx/engine.h"
#include "backends/onnx/translation.h"
#include "graph/run.h"

namespace fluister::onnx {

// Each layer's keys and values. They stay in whatever memory the session that stored them chose.
class KeyValueCache final : public Cache {
 public:
  explicit KeyValueCache(const CacheShape& shape);

  std::vector<Ort::Value> tensors;  // Indexed by Port::index. A tensor is null until it is stored.
  int stored_slots = 0;             // Only for a cross-attention cache.
};

// The results of a graph's nodes in host memory, each [rows][width]. Values that are used only inside a part are empty.
using HostValues = std::vector<std::vector<float>>;

// The rows that one execution of a session computes. They all belong to one group.
struct Pass {
  int first_row = 0;
  int rows = 0;
  const RowGroup* group = nullptr;
  int first_member = 0;  // The index of the first row within the group.
};

// A part of a graph, compiled for one layout.
class Session {
 public:
  Session(Engine& engine, Ort::Session session, Translation translation);

  // Appends the part's outputs to `values`. If the session measures ranges, it also widens `ranges`.
  void run(const Run& run, const Pass& pass, HostValues& values, Ranges& ranges);

 private:
  void bind_and_run(const Run& run, const Pass& pass, HostValues& values, Ranges& ranges);

  Engine& engine_;
  Ort::Session session_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

}  // namespace fluister::onnx
