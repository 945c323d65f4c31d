// The tasks that are not fused kernels, and the plain library that every build has.
#include "base/registry.h"
#include "core/reference/products.h"
#include "cpu/job.h"

namespace unseen::cpu {
namespace {

UNSEEN_VECTORISED void run_item(RoutineKind kind, int item,
                                const portable::RoutineArguments<float>& arguments) {
  run_alone(kind, item, arguments);
}

Job routine_job(const op::Routine& routine, const std::vector<const float*>& in, float* out) {
  return [routine, arguments = routine.arguments(in, out)] {
#pragma omp parallel for schedule(static)
    for (int item = 0; item < routine.items; ++item) run_item(routine.kind, item, arguments);
  };
}

std::vector<float> widened(Address from, const Shape& shape) {
  std::vector<float> values(element_count(shape));
  read_reals(values.data(), from, 0, std::ssize(values));
  return values;
}

Job plain_convolution(const op::Convolution& conv, Address first, Address second, Address out,
                      bool /*trains*/) {
  if (out.type == DType::f32)
    return
        [=] { reference::convolve(conv, first.as<float>(), second.as<float>(), out.as<float>()); };
  return [=] {
    using Pass = op::Convolution::Pass;
    const auto a =
        widened(first, conv.pass == Pass::input_gradient ? conv.y_shape() : conv.x_shape());
    const auto b =
        widened(second, conv.pass == Pass::weight_gradient ? conv.y_shape() : conv.w_shape());
    std::vector<float> result(element_count(conv.result_shape()));
    reference::convolve(conv, a.data(), b.data(), result.data());
    write_reals(out, 0, result.data(), std::ssize(result));
  };
}

Job plain_matmul(const op::Matmul& product, const float* a, const float* b, float* c) {
  return [=] { reference::multiply(product, a, b, c); };
}

const Register<ProductLibrary> registered{
    "reference", {"built in", [] { return false; }, plain_convolution, plain_matmul}};

}  // namespace

std::byte* scratch(size_t bytes) {
  thread_local Memory shared;
  thread_local size_t capacity = 0;
  if (bytes > capacity) {
    shared.reset();
    shared = open_device("cpu")->allocate(bytes);
    capacity = bytes;
  }
  return shared.get();
}

Job library_job(const Plan& plan, const Task& task, const std::vector<Address>& buffers,
                const ProductLibrary& library) {
  const Address out = buffers[task.writes[0]];
  if (const auto* conv = std::get_if<op::Convolution>(&task.work))
    return library.convolution(*conv, buffers[task.reads[0]], buffers[task.reads[1]], out,
                               plan.trains());
  std::vector<const float*> in;
  in.reserve(task.reads.size());
  for (const int buffer : task.reads) in.push_back(buffers[buffer].as<float>());
  if (const auto* product = std::get_if<op::Matmul>(&task.work))
    return library.matmul(*product, in[0], in[1], out.as<float>());
  return routine_job(std::get<op::Routine>(task.work), in, out.as<float>());
}

}  // namespace unseen::cpu
