// The losses that leave their gradients to autograd, against their formulas in double precision.
#include <algorithm>
#include <cmath>

#include "detect/linear_algebra.h"
#include "tests/losses/fixture.h"

namespace unseen::testing {
namespace {

double cross_entropy_of(const Matrix& z, const std::vector<int32_t>& y) {
  return mean_over(0, std::ssize(y), [&](int64_t i) { return log_sum_exp(z.row(i)) - z(i, y[i]); });
}

Matrix scaled(Matrix x, double factor) {
  for (double& value : x.values) value *= factor;
  return x;
}

// Batch norm in training.
Matrix normalised(const Known& b, const std::string& name, Matrix x) {
  const Vector means = column_means(x);
  const Matrix spread = covariance(x), gamma = b.weight(name + ".weight"),
               beta = b.weight(name + ".bias");
  for (int64_t i = 0; i < x.rows; ++i)
    for (int64_t j = 0; j < x.columns; ++j)
      x(i, j) = gamma(j, 0) * (x(i, j) - means[j]) / std::sqrt(spread(j, j) + 1e-5) + beta(j, 0);
  return x;
}

TEST(Losses, Acet) {
  expect_formula("acet", {{"acet-steps", {"2"}}}, [](const Known& b) {
    return b.cross_entropy() + sum_over(b.labelled, b.rows, [&](int64_t i) {
             return (std::ranges::max(b.z.row(i)) - log_sum_exp(b.z.row(i))) / b.labelled;
           });
  });
}

TEST(Losses, Fig) {
  expect_formula("fig", {}, [](const Known& b) {
    EXPECT_EQ(b.rows, b.labelled + 1);
    return b.cross_entropy() + sum_over(0, b.classes, [&](int64_t k) {
             return b.p(b.labelled, k) * b.log_p(b.labelled, k);
           });
  });
}

TEST(Losses, ThoseThatActElsewhereAreCrossEntropy) {
  for (const char* name : {"godin", "gam", "gn"}) expect_formula(name, {}, &Known::cross_entropy);
}

TEST(Losses, GodinsLogitsAreCosinesOverASigmoid) {
  Rehearsal rehearsal(loss_named("godin"));
  rehearsal.run_to(0.5);
  const Specimen specimen = rehearsal.specimen({});
  const Known b(rehearsal, specimen);
  const Matrix c = row_products(unit_rows(b.h), unit_rows(b.weight("cosine.weight")));
  const Matrix a = normalised(b, "divisor.1", b.linear("divisor.0", b.h));
  for (int64_t i = 0; i < b.rows; ++i)
    for (int64_t k = 0; k < b.classes; ++k)
      EXPECT_NEAR(b.z(i, k), c(i, k) * (1 + std::exp(-a(i, 0))), 1e-5);
  for (const Weight& weight : rehearsal.weights())
    EXPECT_EQ(weight.group.decay == 0, weight.name == "cosine.weight");
}

TEST(Losses, Mos) {
  // The groups are numbered in the order of their names, and their "others" follow the classes.
  expect_formula("mos", {{"mos-groups", {"b", "a", "b", "b"}}}, [](const Known& b) {
    const Matrix a = b.linear("groups", b.h);
    return mean_over(0, b.rows, [&](int64_t i) {
      const bool is_in_a = b.y[i] == 1;
      return log_sum_exp(Vector{a(i, 1), a(i, 4)}) - a(i, is_in_a ? 1 : 4) +
             log_sum_exp(Vector{a(i, 0), a(i, 2), a(i, 3), a(i, 5)}) - a(i, is_in_a ? 5 : b.y[i]);
    });
  });
}

TEST(Losses, Rsc) {
  Rehearsal rehearsal(loss_named("rsc"));
  rehearsal.run_to(0.5);
  expect_formula(rehearsal, [](const Known& b) {
    const auto is_in_top = [](Row all, double value, int count) {
      return std::ranges::count_if(all, [&](double other) { return other > value; }) < count;
    };
    const Matrix W = b.weight("fc.weight");
    Matrix masked = b.h;
    for (int64_t i = 0; i < b.rows; ++i)
      for (int64_t j = 0; j < 128; ++j)
        if (is_in_top(W.row(b.y[i]), W(b.y[i], j), 43)) masked(i, j) = 0;

    const Matrix whole = b.linear("fc", b.h), challenged = b.linear("fc", masked);
    const auto loss = [&](const Matrix& z, int64_t i) {
      return log_sum_exp(z.row(i)) - z(i, b.y[i]);
    };
    // Rows whose probabilities are saturated tie in float, and so are ranked in float here.
    const auto p_y = [&](const Matrix& z, int64_t i) {
      return static_cast<float>(std::exp(-loss(z, i)));
    };
    Vector falls(b.rows);
    for (int64_t i = 0; i < b.rows; ++i) falls[i] = p_y(whole, i) - p_y(challenged, i);
    return mean_over(0, b.rows, [&](int64_t i) {
      return loss(is_in_top(falls, falls[i], 2) ? challenged : whole, i);
    });
  });
}

// The mean cross-entropy of some rows whose logits are scaled by w, and its slope in w at 1.
struct Risk {
  const Known& b;
  std::vector<int64_t> rows;

  double at(double w) const {
    const Matrix z = scaled(b.z, w);
    return mean_over(0, std::ssize(rows), [&](int64_t i) {
      return log_sum_exp(z.row(rows[i])) - z(rows[i], b.y[rows[i]]);
    });
  }
  double slope() const { return rows.empty() ? 0 : (at(1 + 1e-6) - at(1 - 1e-6)) / 2e-6; }
};

Risk risk_in(const Known& b, int side, int first = 0, int stride = 1) {
  const Matrix environment = b.weight("method.environment");
  const std::vector<int32_t> indices = b.specimen.batch.indices.integer_values();
  Risk risk{b};
  for (int64_t i = first; i < b.rows; i += stride)
    if (environment(indices[i], 0) == side) risk.rows.push_back(i);
  return risk;
}

TEST(Losses, Irm) {
  Rehearsal rehearsal(loss_named("irm", {{"irm-rise", {"0.5"}}}), {.rows = 16});
  rehearsal.run_to(0.2);
  expect_formula(rehearsal, [](const Known& b) {
    return mean_over(0, 2, [&](int side) {
      return risk_in(b, side).at(1) +
             b.progress / 0.5 * risk_in(b, side, 0, 2).slope() * risk_in(b, side, 1, 2).slope();
    });
  });
}

TEST(Losses, Kerhrm) {
  Rehearsal rehearsal(loss_named("kerhrm"), {.rows = 16});
  rehearsal.run_to(0.1);
  expect_formula(rehearsal, [](const Known& b) {
    const Risk first = risk_in(b, 0), second = risk_in(b, 1);
    return (first.at(1) + second.at(1)) / 2 + std::pow(first.slope() - second.slope(), 2);
  });
  weight_named(rehearsal, "method.environment").assign(1);
  expect_formula(rehearsal, &Known::cross_entropy);
}

TEST(Losses, Dann) {
  expect_formula("dann", {}, [](const Known& b) {
    Matrix hidden = normalised(b, "method.domain.1", b.linear("method.domain.0", b.h));
    for (double& value : hidden.values) value = std::max(value, 0.0);
    const Matrix z = b.linear("method.domain.3", hidden);
    return b.cross_entropy() +
           mean_over(0, b.labelled, [&](int64_t i) { return log_sum_exp(z.row(i)) - z(i, 0); }) +
           mean_over(b.labelled, b.rows,
                     [&](int64_t i) { return log_sum_exp(z.row(i)) - z(i, 1); });
  });
}

TEST(Losses, Dcoral) {
  expect_formula("dcoral", {{"dcoral-weight", {"100"}}}, [](const Known& b) {
    const auto unbiased = [](const Matrix& h) {
      return scaled(covariance(h), h.rows / (h.rows - 1.0));
    };
    const double gap =
        squared_distance(unbiased(b.h.slice(0, b.labelled)).values,
                         unbiased(b.h.slice(b.labelled, b.rows - b.labelled)).values);
    return b.cross_entropy() + 100 * gap / (4 * 128 * 128);
  });
}

TEST(Losses, Tfkd) {
  expect_formula("tfkd", {}, [](const Known& b) {
    const Network& teacher = *b.rehearsal.trainer().session().baseline;
    const Matrix t = scaled(matrix_of(teacher(b.specimen.batch.images, {}).logits), 1.0 / 6),
                 s = scaled(b.z, 1.0 / 6);
    const double divergence = mean_over(0, b.rows, [&](int64_t i) {
      return sum_over(0, b.classes, [&](int64_t k) {
        const double log_q = t(i, k) - log_sum_exp(t.row(i));
        return std::exp(log_q) * (log_q - s(i, k) + log_sum_exp(s.row(i)));
      });
    });
    return 0.05 * b.cross_entropy() + 0.95 * 0.5 * 36 * divergence;
  });
}

TEST(Losses, LogitNorm) {
  expect_formula("logitnorm", {},
                 [](const Known& b) { return cross_entropy_of(scaled(unit_rows(b.z), 25), b.y); });
}

TEST(Losses, T2fnorm) {
  expect_formula("t2fnorm", {}, [](const Known& b) {
    return cross_entropy_of(b.linear("fc", scaled(unit_rows(b.h), 10)), b.y);
  });
}

// λ is read off the images: it is the share of white when white ones are mixed with black outliers.
TEST(Losses, Mixoe) {
  for (const char* mix : {"cutmix", "mixup"})
    expect_formula(
        "mixoe", {{"mixoe-mix", {mix}}, {"mixoe-alpha", {"5"}}, {"mixoe-beta", {"5"}}},
        [](const Known& b) {
          const Tensor share = b.rehearsal.with_pass(b.specimen, [&](const Pass& pass) {
            Batch batch{coordinate(pass.batch.images.shape(), 0) < b.labelled, pass.labels()};
            b.rehearsal.method().shape(batch, pass.context);
            return mean(batch.outliers(batch.images));
          });
          const double lambda = share.item();
          EXPECT_TRUE(lambda > 0 && lambda < 1) << lambda;
          return b.cross_entropy() - mean_over(b.labelled, b.rows, [&](int64_t i) {
                   return lambda * b.log_p(i, b.y[i - b.labelled]) +
                          (1 - lambda) *
                              mean_over(0, b.classes, [&](int64_t k) { return b.log_p(i, k); });
                 });
        });
}

TEST(Losses, Energy) {
  for (const int64_t classes : {4, 31}) {
    const Rehearsal rehearsal(loss_named("energy"),
                              {.classes = classes, .rows = classes == 4 ? 6 : 64});
    expect_formula(rehearsal, [&](const Known& b) {
      const auto hinge = [](double x) { return x > 0 ? x * x : 0; };
      const auto E = [&](int64_t i) { return -log_sum_exp(b.z.row(i)); };
      return b.cross_entropy() +
             0.1 * (mean_over(0, b.labelled,
                              [&](int64_t i) { return hinge(E(i) + (classes == 4 ? 23 : 27)); }) +
                    mean_over(b.labelled, b.rows, [&](int64_t i) { return hinge(-5 - E(i)); }));
    });
  }
}

}  // namespace
}  // namespace unseen::testing
