#pragma once

#include <dnnl.hpp>

// Wrappers for the parts of oneDNN's API that differ between versions 2 and 3.
namespace fluister::onednn {

// `arguments` are those that version 3 takes between the engine and the attributes.
template <typename Primitive, typename... Arguments>
dnnl::primitive_desc describe(const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
                              const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(engine, arguments..., attributes);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(arguments...), attributes, engine);
#endif
}

inline constexpr auto kInference = dnnl::prop_kind::forward_inference;

inline dnnl::primitive_desc describe_eltwise(const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
                                             dnnl::algorithm function, const dnnl::memory::desc& data, float alpha) {
#if DNNL_VERSION_MAJOR >= 3
  return describe<dnnl::eltwise_forward>(engine, attributes, kInference, function, data, data, alpha, 0.0f);
#else
  return describe<dnnl::eltwise_forward>(engine, attributes, kInference, function, data, alpha, 0.0f);
#endif
}

inline dnnl::primitive_desc describe_softmax(const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
                                             const dnnl::memory::desc& rows) {
#if DNNL_VERSION_MAJOR >= 3
  return describe<dnnl::softmax_forward>(engine, attributes, kInference, dnnl::algorithm::softmax_accurate, rows, rows,
                                         1);
#else
  return describe<dnnl::softmax_forward>(engine, attributes, kInference, rows, 1);
#endif
}

inline dnnl::primitive_desc describe_norm(const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
                                          const dnnl::memory::desc& rows, float epsilon) {
  const auto flags = dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift;
#if DNNL_VERSION_MAJOR >= 3
  return describe<dnnl::layer_normalization_forward>(engine, attributes, kInference, rows, rows, epsilon, flags);
#else
  return describe<dnnl::layer_normalization_forward>(engine, attributes, kInference, rows, epsilon, flags);
#endif
}

inline void append_eltwise(dnnl::post_ops& post_ops, dnnl::algorithm function, float alpha = 0, float beta = 0) {
#if DNNL_VERSION_MAJOR >= 3
  post_ops.append_eltwise(function, alpha, beta);
#else
  post_ops.append_eltwise(1, function, alpha, beta);
#endif
}

}  // namespace fluister::onednn
