#include "backends/onednn/primitives.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/onednn/versions.h"
#include "base/memory.h"
#include "graph/graph.h"

namespace fluister::onednn {
namespace {

using dnnl::algorithm;
using Dimensions = dnnl::memory::dims;
using Layout = dnnl::memory::desc;
using Order = dnnl::memory::format_tag;

constexpr float kSmallestScale = 1e-18f;  // A row of zeros must not divide by zero.

int extent_of(const Stack& stack) {
  const auto& [data, size, strides] = stack;
  return std::max({size[0] * strides[0], size[1] * strides[1], size[2] * strides[2]});
}

Layout flat(int count, Type type = Type::f32) { return {{count}, type, Order::a}; }

// oneDNN's fast kernels broadcast an operand by "channel", which is always the second dimension. In this layout a
// channel is a column.
Layout by_column(int rows, int width) { return {{rows, width}, Type::f32, Order::ab}; }

// In this layout a channel is a row.
Layout by_row(int rows, int width) { return {{1, rows, width}, Type::f32, Order::abc}; }

dnnl::primitive_attr attributes(const dnnl::post_ops& post_ops = {}) {
  dnnl::primitive_attr result;
  // With the library's own scratchpad, a primitive crashes on any thread except the one that created it.
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  result.set_post_ops(post_ops);
  return result;
}

dnnl::primitive_desc_base describe_reorder(const dnnl::engine& engine, const Layout& from, const Layout& to) {
  return dnnl::reorder::primitive_desc(engine, from, engine, to, attributes());
}

}  // namespace

Layout layout_of(const Stack& stack) {
  const auto& [data, size, strides] = stack;
  return {{size[0], size[1], size[2]}, Type::f32, Dimensions{strides[0], strides[1], strides[2]}};
}

Kernel::Kernel(const dnnl::primitive_desc_base& description, Engine& engine, DeviceScratch& scratchpad)
    : description_(description),
      engine_(engine),
      scratchpad_(scratchpad),
      scratchpad_bytes_(description.scratchpad_desc().get_size()) {}

Layout Kernel::layout_of(int argument) const { return description_.query_md(dnnl::query::exec_arg_md, argument); }

void Kernel::bind(int argument, const void* address) {
  if (const auto known = memory_.find(argument); known != memory_.end()) {
    known->second.set_data_handle(const_cast<void*>(address));
  } else {
    memory_.emplace(argument, engine_.view(layout_of(argument), address));
  }
}

void Kernel::run(Arguments arguments) {
  if (!primitive_) primitive_ = dnnl::primitive(description_.get());
  for (const auto& [argument, address] : arguments) {
    if (address != nullptr) bind(argument, address);
  }
  if (scratchpad_bytes_ > 0) bind(DNNL_ARG_SCRATCHPAD, scratchpad_.reserve<std::byte>(scratchpad_bytes_));
  primitive_.execute(engine_.stream(), memory_);
}

template <typename Describe>
Kernel& Primitives::cached(const Key& key, const Describe& make_description) {
  if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;
  return kernels_.try_emplace(key, make_description(engine_.handle()), engine_, scratchpad_).first->second;
}

Kernel& Primitives::convolution(const ConvolutionShape& shape) {
  const Key key = {
      kConvolution, static_cast<int>(shape.type), shape.rows, shape.depth, shape.columns, shape.taps, shape.stride,
      shape.gelu};
  return cached(key, [&](const dnnl::engine& engine) {
    const int out_rows = divide_up(shape.rows, shape.stride);
    const int before = shape.taps / 2;
    const int after = (out_rows - 1) * shape.stride + shape.taps - shape.rows - before;
    dnnl::post_ops post_ops;
    if (shape.gelu) append_eltwise(post_ops, algorithm::eltwise_gelu_erf);
    return describe<dnnl::convolution_forward>(
        engine, attributes(post_ops), kInference, algorithm::convolution_direct,
        Layout({1, shape.depth, shape.rows}, shape.type, Order::nwc),
        Layout({shape.columns, shape.depth, shape.taps}, shape.weight_type(), Order::any), flat(shape.columns),
        Layout({1, shape.columns, out_rows}, Type::f32, Order::nwc), Dimensions{shape.stride}, Dimensions{before},
        Dimensions{after});
  });
}

void Primitives::reorder(const Layout& from_layout, const void* from, const Layout& to_layout, void* to) {
  Kernel(describe_reorder(engine_.handle(), from_layout, to_layout), engine_, scratchpad_)
      .run({{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
  engine_.wait();
}

void Primitives::multiply(const Stack& first, const Stack& second, const Stack& product) {
  const auto [count, rows, depth] = first.size;
  const Key key = {kMultiply,
                   count,
                   rows,
                   depth,
                   second.size[2],
                   first.strides[0],
                   first.strides[1],
                   first.strides[2],
                   second.strides[0],
                   second.strides[1],
                   second.strides[2],
                   product.strides[0],
                   product.strides[1],
                   product.strides[2]};
  cached(key, [&](const dnnl::engine& engine) {
    return describe<dnnl::matmul>(engine, attributes(), layout_of(first), layout_of(second), layout_of(product));
  }).run({{DNNL_ARG_SRC, first.data}, {DNNL_ARG_WEIGHTS, second.data}, {DNNL_ARG_DST, product.data}});
}

Kernel& Primitives::multiplication(const Stack& first, const Stack& product) {
  const Key key = {kMultiplyReordered, first.size[0],      first.size[1],     first.size[2],
                   product.size[2],    first.strides[0],   first.strides[1],  first.strides[2],
                   product.strides[0], product.strides[1], product.strides[2]};
  return cached(key, [&](const dnnl::engine& engine) {
    const Layout second({first.size[0], first.size[2], product.size[2]}, Type::f32, Order::any);
    return describe<dnnl::matmul>(engine, attributes(), layout_of(first), second, layout_of(product));
  });
}

void Primitives::copy(const Stack& from, const Stack& to) {
  const Key key = {kCopy,           from.size[0],    from.size[1],  from.size[2],  from.strides[0],
                   from.strides[1], from.strides[2], to.strides[0], to.strides[1], to.strides[2]};
  cached(key, [&](const dnnl::engine& engine) {
    if (from.strides != to.strides || from.size[0] * from.size[1] * from.size[2] == extent_of(from)) {
      return describe_reorder(engine, layout_of(from), layout_of(to));
    }
    // oneDNN 3.7 copies between equal layouts as if they had no gaps. So both get an extra dimension of size one, with
    // different strides.
    const auto disguised = [&](int stride) {
      return Layout({1, from.size[0], from.size[1], from.size[2]}, Type::f32,
                    Dimensions{stride, from.strides[0], from.strides[1], from.strides[2]});
    };
    return describe_reorder(engine, disguised(extent_of(from)), disguised(2 * extent_of(from)));
  }).run({{DNNL_ARG_FROM, from.data}, {DNNL_ARG_TO, to.data}});
}

void Primitives::copy_rows(Stack from, Stack to) {
  for (int left = from.size[1]; left > 0;) {
    const auto rows = static_cast<int>(std::bit_floor(static_cast<unsigned>(left)));
    from.size[1] = to.size[1] = rows;
    copy(from, to);
    from.data += rows * from.strides[1];
    to.data += rows * to.strides[1];
    left -= rows;
  }
}

void Primitives::narrow(const float* values, int count, Type type, void* out) {
  cached({kNarrow, count, static_cast<int>(type)}, [&](const dnnl::engine& engine) {
    return describe_reorder(engine, flat(count), flat(count, type));
  }).run({{DNNL_ARG_FROM, values}, {DNNL_ARG_TO, out}});
}

void Primitives::normalize(const float* rows, int count, int width, const float* gain, const float* bias, float* out) {
  cached({kNormalize, count, width}, [&](const dnnl::engine& engine) {
    return describe_norm(engine, attributes(), by_column(count, width), kLayerNormEpsilon);
  }).run({{DNNL_ARG_SRC, rows}, {DNNL_ARG_SCALE, gain}, {DNNL_ARG_SHIFT, bias}, {DNNL_ARG_DST, out}});
}

void Primitives::softmax(float* rows, int count, int width) {
  cached({kSoftmax, count, width}, [&](const dnnl::engine& engine) {
    return describe_softmax(engine, attributes(), by_column(count, width));
  }).run({{DNNL_ARG_SRC, rows}, {DNNL_ARG_DST, rows}});
}

void Primitives::scale_for_scores(const float* queries, int count, float* out) {
  cached({kScaleForScores, count}, [&](const dnnl::engine& engine) {
    const auto factor = static_cast<float>(1 / std::sqrt(kHeadSize));
    return describe_eltwise(engine, attributes(), algorithm::eltwise_linear, flat(count), factor);
  }).run({{DNNL_ARG_SRC, queries}, {DNNL_ARG_DST, out}});
}

void Primitives::add(float* runs, int count, int size, const float* added, bool gelu, const float* residual) {
  const int residual_argument = DNNL_ARG_ATTR_MULTIPLE_POST_OP(gelu ? 1 : 0) | DNNL_ARG_SRC_1;
  cached({kAdd, count, size, gelu, residual != nullptr}, [&](const dnnl::engine& engine) {
    const Layout all = by_column(count, size);
    dnnl::post_ops post_ops;
    if (gelu) append_eltwise(post_ops, algorithm::eltwise_gelu_erf);
    if (residual != nullptr) post_ops.append_binary(algorithm::binary_add, all);
    return describe<dnnl::binary>(engine, attributes(post_ops), algorithm::binary_add, all, by_column(1, size), all);
  }).run({{DNNL_ARG_SRC_0, runs}, {DNNL_ARG_SRC_1, added}, {residual_argument, residual}, {DNNL_ARG_DST, runs}});
}

void Primitives::quantize(const float* rows, int count, int width, float* scratch, float* scales, std::uint8_t* bytes) {
  cached({kMagnitudes, count * width}, [&](const dnnl::engine& engine) {
    return describe_eltwise(engine, attributes(), algorithm::eltwise_abs, flat(count * width), 0);
  }).run({{DNNL_ARG_SRC, rows}, {DNNL_ARG_DST, scratch}});

  cached({kRowScales, count, width}, [&](const dnnl::engine& engine) {
    dnnl::post_ops post_ops;
    append_eltwise(post_ops, algorithm::eltwise_linear, 1.0f / (kByteOffset - 1), kSmallestScale);
    return describe<dnnl::reduction>(engine, attributes(post_ops), algorithm::reduction_max, by_row(count, width),
                                     by_row(count, 1), 0.0f, 0.0f);
  }).run({{DNNL_ARG_SRC, scratch}, {DNNL_ARG_DST, scales}});

  cached({kRound, count, width}, [&](const dnnl::engine& engine) {
    dnnl::post_ops post_ops;
    append_eltwise(post_ops, algorithm::eltwise_linear, 1, kByteOffset);
    return describe<dnnl::binary>(engine, attributes(post_ops), algorithm::binary_div, by_row(count, width),
                                  by_row(count, 1), Layout({1, count, width}, Type::u8, Order::abc));
  }).run({{DNNL_ARG_SRC_0, rows}, {DNNL_ARG_SRC_1, scales}, {DNNL_ARG_DST, bytes}});
}

// These scales are separate passes. As post-ops they are slower, for some shapes by a factor of a thousand.
void Primitives::scale(float* sums, int count, int width, const float* row_scales, const float* column_scales) {
  const auto pass = [&](Kind kind, auto layout, Shape factors, const float* scales) {
    cached({kind, count, width}, [&](const dnnl::engine& engine) {
      return describe<dnnl::binary>(engine, attributes(), algorithm::binary_mul, layout(count, width),
                                    layout(factors.rows, factors.width), layout(count, width));
    }).run({{DNNL_ARG_SRC_0, sums}, {DNNL_ARG_SRC_1, scales}, {DNNL_ARG_DST, sums}});
  };
  pass(kScaleRows, by_row, {count, 1}, row_scales);
  pass(kScaleColumns, by_column, {1, width}, column_scales);
}

}  // namespace fluister::onednn
