#pragma once

namespace unseen {

inline constexpr const char* kVersion = "0.1.0";

}  // namespace unseen
