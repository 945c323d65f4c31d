// Convolutions and matrix products on oneDNN, through its 2.x or its 3.x interface.
#include <oneapi/dnnl/dnnl.hpp>

#include "base/registry.h"
#include "cpu/depthwise.h"
#include "cpu/patches.h"
#include "cpu/winograd.h"

namespace unseen::cpu {
namespace {

using dnnl::memory;
using Pass = op::Convolution::Pass;

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

dnnl::stream& stream() {
  thread_local dnnl::stream in_order(engine());
  return in_order;
}

// oneDNN lists dimensions as NCHW whatever their order in memory.
std::array<memory::desc, 3> describe_xwy(const op::Convolution& conv, memory::data_type type,
                                         bool may_rearrange_weights) {
  using Tag = memory::format_tag;
  const auto image = [&](const Shape& s) {
    return memory::desc({s[0], s[3], s[1], s[2]}, type, Tag::nhwc);
  };
  memory::dims w{conv.filters / conv.groups, conv.channels / conv.groups, conv.kernel_height,
                 conv.kernel_width};
  if (conv.groups > 1) w.insert(w.begin(), conv.groups);
  const Tag ours = conv.groups > 1 ? Tag::gohwi : Tag::ohwi;
  return {image(conv.x_shape()), memory::desc(w, type, may_rearrange_weights ? Tag::any : ours),
          image(conv.y_shape())};
}

dnnl::primitive_desc choose(const op::Convolution& conv, memory::data_type type) {
  using Forward = dnnl::convolution_forward;
  using InputGradient = dnnl::convolution_backward_data;
  using WeightGradient = dnnl::convolution_backward_weights;
  const auto [x, w, y] = describe_xwy(conv, type, true);
  const memory::dims stride{conv.stride, conv.stride}, padding{conv.padding, conv.padding};
  const auto direct = dnnl::algorithm::convolution_direct;
  const auto training = dnnl::prop_kind::forward_training;
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
#if DNNL_VERSION_MAJOR >= 3
  const Forward::primitive_desc forward(engine(), training, direct, x, w, y, stride, padding,
                                        padding, attributes);
  if (conv.pass == Pass::input_gradient)
    return InputGradient::primitive_desc(engine(), direct, x, w, y, stride, padding, padding,
                                         forward, attributes);
  if (conv.pass == Pass::weight_gradient)
    return WeightGradient::primitive_desc(engine(), direct, x, w, y, stride, padding, padding,
                                          forward, attributes);
#else
  const Forward::primitive_desc forward({training, direct, x, w, y, stride, padding, padding},
                                        attributes, engine());
  if (conv.pass == Pass::input_gradient)
    return InputGradient::primitive_desc({direct, x, w, y, stride, padding, padding}, attributes,
                                         engine(), forward);
  if (conv.pass == Pass::weight_gradient)
    return WeightGradient::primitive_desc({direct, x, w, y, stride, padding, padding}, attributes,
                                          engine(), forward);
#endif
  return dnnl::primitive_desc(forward);
}

// Inside a parallel region, oneDNN keeps to the calling thread.
void gemm(const op::Matmul& product, const float* a, int64_t lead_a, const float* b, int64_t lead_b,
          float* c, bool adds) {
  const dnnl::status status = dnnl::sgemm(
      product.transpose_a ? 'T' : 'N', product.transpose_b ? 'T' : 'N', product.rows,
      product.columns, product.depth, 1, a, lead_a, b, lead_b, adds ? 1 : 0, c, product.columns);
  require(status == dnnl::status::success, "oneDNN could not multiply two matrices");
}

// The names of instruction sets are masks that include those before them.
bool has(dnnl::cpu_isa set) {
  const auto wanted = static_cast<unsigned>(set);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

bool has_fast_bf16() { return has(dnnl::cpu_isa::avx512_core_bf16); }

// Images stay NHWC. Weights are rearranged, on every run, to and from the layout that oneDNN picks.
Job convolution(const op::Convolution& conv, Address first, Address second, Address out,
                bool trains) {
  if (conv.is_depthwise()) return depthwise_job(conv, first, second, out);
  // Winograd saves more than bf16 vectors do, which is half, but less than AMX's matrix units.
  if (suits_winograd(conv) && (out.type == DType::f32 || !has(dnnl::cpu_isa::avx512_core_amx)))
    return winograd_job(conv, first, second, out, gemm, trains);
  if (out.type == DType::f32 && suits_patches(conv))
    return patches_job(conv, first.as<float>(), second.as<float>(), out.as<float>(), gemm);
  const auto type = out.type == DType::bf16 ? memory::data_type::bf16 : memory::data_type::f32;
  const dnnl::primitive_desc chosen = choose(conv, type);
  const bool makes_weights = conv.pass == Pass::weight_gradient;
  const auto ours = describe_xwy(conv, type, false);
  const auto at = conv.as_xwy(first.data, second.data, out.data);
  memory weights(ours[1], engine(), at[1]);
  memory packed(makes_weights ? chosen.diff_weights_desc(0) : chosen.weights_desc(0), engine(),
                nullptr);
  const memory workspace(chosen.scratchpad_desc(), engine(), nullptr);
  const size_t packed_bytes = round_up(packed.get_desc().get_size(), 4096);

  const std::unordered_map<int, memory> arguments{
      {conv.pass == Pass::input_gradient ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC,
       {ours[0], engine(), at[0]}},
      {makes_weights ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, packed},
      {conv.pass == Pass::forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, {ours[2], engine(), at[2]}},
      {DNNL_ARG_SCRATCHPAD, workspace}};
  const dnnl::primitive run(chosen);
  const dnnl::reorder rearrange(makes_weights ? packed : weights, makes_weights ? weights : packed);

  return [=]() mutable {
    std::byte* const free = scratch(packed_bytes + workspace.get_desc().get_size());
    packed.set_data_handle(free);
    workspace.set_data_handle(free + packed_bytes);
    if (!makes_weights) rearrange.execute(stream(), weights, packed);
    run.execute(stream(), arguments);
    if (makes_weights) rearrange.execute(stream(), packed, weights);
    stream().wait();
  };
}

Job matmul(const op::Matmul& product, const float* a, const float* b, float* c) {
  return [=] {
    const auto [batch, rows, depth, columns, transpose_a, transpose_b] = product;
    for (int64_t n = 0; n < batch; ++n)
      gemm(product, a + n * rows * depth, transpose_a ? rows : depth, b + n * depth * columns,
           transpose_b ? depth : columns, c + n * rows * columns, false);
  };
}

std::string version() {
  const dnnl::version_t* const found = dnnl::version();
  return fmt::format("{}.{}.{}", found->major, found->minor, found->patch);
}

const Register<ProductLibrary> registered{"onednn",
                                          {version(), has_fast_bf16, convolution, matmul}};

}  // namespace
}  // namespace unseen::cpu
