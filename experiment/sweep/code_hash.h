// Hashes of what a loss or a network computes. They change when its formula is edited, and not when
// a comment or another method is, so a sweep trains again just the runs that an edit outdates.
#pragma once

#include <string>

namespace unseen::sweeps {

std::string loss_code_hash(const std::string& loss);
std::string model_code_hash(const std::string& model);

}  // namespace unseen::sweeps
