// The five changes of basis in Winograd's convolution. cpu/winograd.cpp says where each is used.
#pragma once

#include <array>
#include <cstdint>

#include "cpu/job.h"

namespace unseen::cpu {

enum class Transform {
  patch,      // Bᵀ d B
  filter,     // G g Gᵀ
  tile,       // A y Aᵀ
  to_tile,    // Aᵀ m A
  to_filter,  // Gᵀ m G
};

// Each place of a small square, in reading order, points at its run of channels.
using Places = std::array<void*, 36>;

// For each channel. `tile` is the side of an output tile, 2 or 4. Pixels and taps are of `type`,
// f32 or bf16, and their transforms are always f32.
void transform(Transform which, int64_t tile, DType type, const Places& in, const Places& out,
               int64_t channels);

}  // namespace unseen::cpu
