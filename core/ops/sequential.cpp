// Ops in which each part of the result waits for the one before. Their routines do the work.
#include "core/ops/internal.h"

namespace unseen {

Tensor follow_rows(const Tensor& centres, const Tensor& x, const Tensor& labels, double momentum) {
  if (centres.rank() != 2 || centres.count() == 0 || x.rank() != 2 ||
      x.size(1) != centres.size(1) || labels.shape() != Shape{x.size(0)})
    fail("follow_rows: the shapes {}, {} and {} are not centres, rows as wide and their labels",
         to_string(centres.shape()), to_string(x.shape()), to_string(labels.shape()));
  const int rows = x.size(0), count = centres.size(0), width = x.size(1);
  if (rows == 0) return centres;

  // Either way, the result has a line for each row and then one for each centre.
  const auto scan = [=](RoutineKind kind, const Tensor& start, const Tensor& lines) {
    const op::Routine routine{kind, count, {rows, count, width}, op::Constant::of(momentum)};
    return Tensor(make_node(routine,
                            {to_real(start).node(), to_real(lines).node(), to_real(labels).node()},
                            {rows + count, width}));
  };
  const Tensor forward = scan(RoutineKind::follow_rows, centres, x);
  const auto back = [=](const Tensor& g) {
    return scan(RoutineKind::follow_rows_back, g, forward);
  };
  return with_rules(rows_from(forward, rows),
                    {{x, [=](const Tensor& g) { return first_rows(back(g), rows); }},
                     {centres, [=](const Tensor& g) { return rows_from(back(g), rows); }}});
}

Tensor cholesky(const Tensor& a) {
  require(a.rank() >= 2 && a.size(-1) == a.size(-2) && a.count() > 0,
          "cholesky: the shape {} is not that of square matrices", to_string(a.shape()));
  const int n = a.size(-1);
  const op::Routine factorise{RoutineKind::cholesky, static_cast<int>(a.count() / n / n), {n}};
  return Tensor(make_node(factorise, {to_real(a).node()}, a.shape()));
}

}  // namespace unseen
