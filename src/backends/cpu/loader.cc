#include "backends/cpu/loader.h"

#include <algorithm>
#include <atomic>

#include "base/errors.h"
#include "base/half.h"

namespace fluister::cpu {
namespace {

constexpr int kPanelsPerTask = 4;

}  // namespace

void read_panels(const Tensor& tensor, std::span<const float> centre, Workers& workers,
                 const Cancellation* cancellation, const PanelVisitor& visit) {
  const int panels = divide_up(tensor.rows(), kPanelColumns);
  const std::size_t width = tensor.columns();
  workers.pool.for_each(divide_up(panels, kPanelsPerTask), [&](int task, int thread) {
    throw_if_cancelled(cancellation);
    Scratch& scratch = workers.scratch[thread];
    const std::span rows(scratch.rows.reserve<float>(kPanelColumns * width), kPanelColumns * width);
    for (int panel = task * kPanelsPerTask; panel < std::min(panels, (task + 1) * kPanelsPerTask); ++panel) {
      const std::size_t stored = std::min(kPanelColumns, tensor.rows() - panel * kPanelColumns) * width;
      tensor.read_rows_checked(panel * kPanelColumns, rows.first(stored));
      std::fill(rows.begin() + stored, rows.end(), 0.0f);
      for (std::size_t first = 0; !centre.empty() && first < rows.size(); first += centre.size()) {
        for (std::size_t i = 0; i < centre.size(); ++i) rows[first + i] -= centre[i];
      }
      visit(panel, rows, scratch);
    }
  });
}

bool Loader::fits_float16(const Tensor& tensor) const {
  std::atomic<bool> fits = true;
  for_each_panel(tensor, [&](int, std::span<float> rows, Scratch& scratch) {
    Half* halves = scratch.floats.reserve<Half>(rows.size());
    if (!workers.kernels.to_float16(rows.data(), static_cast<int>(rows.size()), halves)) fits = false;
  });
  return fits;
}

const float* Loader::load_vector(const Tensor* tensor, int size) {
  return obtain<float>(size, [&](float* values) {
    std::fill_n(values, size, 0.0f);
    if (tensor != nullptr) tensor->read_rows_checked(0, {values, values + tensor->columns()});
  });
}

PreparedPart& Loader::obtain_part(std::size_t bytes, const std::function<void(std::byte*)>& fill) {
  PreparedPart& part = prepared[fmt::format("weights {} of {} bytes", parts_obtained++, bytes)];
  if (part.bytes.empty()) {
    std::byte* made = arena.allocate(bytes);
    fill(made);
    part.bytes = {made, bytes};
  }
  return part;
}

}  // namespace fluister::cpu
