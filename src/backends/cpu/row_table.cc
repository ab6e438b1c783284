#include "backends/cpu/row_table.h"

#include <algorithm>

#include "base/half.h"

namespace fluister::cpu {
namespace {

// Tables of this size are read from the file instead of mapped. That takes a microsecond more for each row, which is
// negligible in the decoder step of so large a model.
constexpr std::size_t kMinScatteredBytes = std::size_t{64} << 20;

template <typename Element>
PreparedPart load_rows(const Tensor& tensor, Loader& loader) {
  const std::size_t panel_size = static_cast<std::size_t>(kPanelColumns) * tensor.columns();
  const std::size_t bytes = divide_up(tensor.rows(), kPanelColumns) * panel_size * sizeof(Element);
  PreparedPart& part = loader.obtain_part(bytes, [&](std::byte* table) {
    loader.for_each_panel(tensor, [&](int panel, std::span<float> rows, Scratch&) {
      narrow(loader.workers.kernels, rows, reinterpret_cast<Element*>(table) + panel * panel_size);
    });
  });
  part.scattered = bytes >= kMinScatteredBytes;
  return part;
}

}  // namespace

RowTable::RowTable(const Tensor& tensor, Loader& loader)
    : rows_(tensor.rows()),
      width_(tensor.columns()),
      is_float16_(loader.workers.precision != Precision::float32 || loader.fits_float16(tensor)),
      part_(is_float16_ ? load_rows<Half>(tensor, loader) : load_rows<float>(tensor, loader)) {}

const Half* RowTable::halves(int row, Scratch& scratch) const {
  const std::size_t bytes = width_ * sizeof(Half);
  if (part_.file == nullptr) return reinterpret_cast<const Half*>(&part_.bytes[row * bytes]);
  part_.file->read(part_.offset + row * bytes, {scratch.rows.reserve<std::byte>(bytes), bytes});
  return scratch.rows.as<Half>();
}

void RowTable::add_row(int row, float* to, Scratch& scratch) const {
  if (is_float16_) {
    const Half* values = halves(row, scratch);
    for (int i = 0; i < width_; ++i) to[i] += to_float(values[i]);
  } else {
    const float* values = reinterpret_cast<const float*>(part_.bytes.data()) + static_cast<std::size_t>(row) * width_;
    for (int i = 0; i < width_; ++i) to[i] += values[i];
  }
}

void RowTable::find_mean_row(float* mean, Scratch& scratch) const {
  // Any vector near the mean will do, so a sample of the rows is enough.
  const int step = divide_up(rows_, 2048);
  std::fill_n(mean, width_, 0.0f);
  for (int row = 0; row < rows_; row += step) add_row(row, mean, scratch);
  for (int i = 0; i < width_; ++i) mean[i] /= static_cast<float>(divide_up(rows_, step));
}

}  // namespace fluister::cpu
