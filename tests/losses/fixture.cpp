#include "tests/losses/fixture.h"

#include <algorithm>
#include <cmath>

#include "detect/linear_algebra.h"

namespace unseen::testing {

std::unique_ptr<Loss> loss_named(const std::string& name, const Options::Given& flags) {
  Options options(flags);
  std::unique_ptr<Loss> loss = make_loss(name, options);
  options.reject_unread();
  return loss;
}

Matrix matrix_of(const Tensor& tensor) {
  const std::vector<float> values = tensor.values();
  const int64_t rows = tensor.rank() > 0 ? tensor.size(0) : 1;
  return {rows, tensor.count() / rows, {values.begin(), values.end()}};
}

Variable weight_named(const Rehearsal& rehearsal, const std::string& name) {
  Words names;
  for (const Weight& weight : rehearsal.weights()) {
    if (weight.name == name) return weight.variable;
    names.push_back(weight.name);
  }
  fail_unknown("weight", name, names);
}

Known::Known(const Rehearsal& run, const Specimen& sample)
    : rehearsal(run),
      specimen(sample),
      z(matrix_of(sample.outputs.logits)),
      h(matrix_of(sample.outputs.feature)),
      y(sample.batch.labels.integer_values()),
      labelled(std::ssize(y)),
      rows(z.rows),
      classes(z.columns),
      progress(static_cast<double>(run.trainer().session().step) / run.trainer().total_steps()) {
  const Problem& problem = run.network().problem();
  for (const int64_t count : problem.class_counts)
    prior.push_back(static_cast<double>(count) / problem.training_count());
}

Matrix Known::weight(const std::string& name) const {
  return matrix_of(weight_named(rehearsal, name));
}

Matrix Known::linear(const std::string& name, const Matrix& x) const {
  Matrix result = row_products(x, weight(name + ".weight"));
  const Vector bias = weight(name + ".bias").values;
  for (size_t i = 0; i < result.values.size(); ++i) result.values[i] += bias[i % bias.size()];
  return result;
}

double Known::log_p(int64_t row, int64_t column) const {
  return z(row, column) - log_sum_exp(z.row(row));
}

double Known::p(int64_t row, int64_t column) const { return std::exp(log_p(row, column)); }

double Known::cross_entropy() const {
  return mean_over(0, labelled, [&](int64_t i) { return -log_p(i, y[i]); });
}

double log_sum_exp(Row values) {
  const double top = std::ranges::max(values);
  return top + std::log(sum_over(0, std::ssize(values),
                                 [&](int64_t i) { return std::exp(values[i] - top); }));
}

double sum_over(int64_t first, int64_t end, const std::function<double(int64_t)>& term) {
  double total = 0;
  for (int64_t i = first; i < end; ++i) total += term(i);
  return total;
}

double mean_over(int64_t first, int64_t end, const std::function<double(int64_t)>& term) {
  return sum_over(first, end, term) / (end - first);
}

void expect_formula(const Rehearsal& rehearsal, const Formula& formula) {
  for (const BatchKind& kind : batch_kinds()) {
    const Specimen specimen = rehearsal.specimen(kind);
    const double expected = formula(Known(rehearsal, specimen));
    // A float has 24 bits, and this leaves room for a hundred roundings.
    EXPECT_NEAR(rehearsal.loss(specimen).item(), expected, 1e-5 * std::max(1.0, std::abs(expected)))
        << kind.name;
  }
}

void expect_formula(const std::string& name, const Options::Given& flags, const Formula& formula) {
  SCOPED_TRACE(name);
  Rehearsal rehearsal(loss_named(name, flags));
  rehearsal.run_to(kShareBeforeChecks);
  expect_formula(rehearsal, formula);
}

double distance(const Tensor& a, const Tensor& b) {
  return row_max(reshape(abs(a - b), {-1})).item();
}

double distance(const Rehearsal& a, const Rehearsal& b) {
  return distance(a.weights().front().variable, b.weights().front().variable);
}

}  // namespace unseen::testing
