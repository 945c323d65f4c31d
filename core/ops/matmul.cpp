#include "core/ops/internal.h"

namespace unseen {
namespace {

// A matrix that is the transpose of a contiguous one is read in place.
bool is_stored_transposed(const Tensor& x) {
  const auto* view = std::get_if<op::View>(&x.node()->operation);
  return view != nullptr && !view->layout.is_contiguous() &&
         std::get<op::View>(transpose(x).node()->operation).layout.is_contiguous();
}

}  // namespace

// For c = a b:  da = dc bᵀ  and  db = aᵀ dc.
Tensor matmul(const Tensor& a, const Tensor& b) {
  const bool batched = a.rank() == 3;
  if ((a.rank() != 2 && !batched) || b.rank() != a.rank() || a.size(-1) != b.size(-2) ||
      (batched && a.size(0) != b.size(0)))
    fail("matmul: the shapes {} and {} do not multiply", to_string(a.shape()),
         to_string(b.shape()));

  const Tensor left = to_real(a), right = to_real(b);
  const op::Matmul product{.batch = batched ? a.size(0) : 1,
                           .rows = a.size(-2),
                           .depth = a.size(-1),
                           .columns = b.size(-1),
                           .transpose_a = is_stored_transposed(left),
                           .transpose_b = is_stored_transposed(right)};
  Shape shape = a.shape();
  shape.back() = product.columns;
  const std::vector<NodePtr> stored{(product.transpose_a ? transpose(left) : left).node(),
                                    (product.transpose_b ? transpose(right) : right).node()};
  const Tensor c =
      product.depth == 0 ? Tensor::full(shape, 0) : Tensor(make_node(product, stored, shape));

  // A transposed weight gets its gradient in the order in which it is stored.
  const auto to_b = [=](const Tensor& dc) {
    return product.transpose_b ? transpose(matmul(transpose(dc), a)) : matmul(transpose(a), dc);
  };
  return with_rules(c,
                    {{a, [=](const Tensor& dc) { return matmul(dc, transpose(b)); }}, {b, to_b}});
}

}  // namespace unseen
