// OER's four terms, which oer.cpp derives. CIDER and NPOS are built on the first two.
#pragma once

#include "core/tensor.h"

namespace unseen::oer {

Tensor cls(const Tensor& u, const Tensor& prototypes, const Tensor& labels, double tau);
Tensor vmf(const Tensor& mu, double tau);
// These two are of one stage.
Tensor rbf(const Tensor& f, double gamma);
Tensor rec(const Tensor& decoded, const Tensor& target);

}  // namespace unseen::oer
