// What a file may ask of the reader. Each is above anything real, and is checked before the work.
#pragma once

#include <cstdint>

namespace unseen::limits {

inline constexpr int64_t kPixels = int64_t{1} << 28;  // of one image
inline constexpr int64_t kEntries = 20'000'000;       // in a folder tree or an archive
inline constexpr int kFolderDepth = 64;
inline constexpr int kArchiveDepth = 3;  // archives within archives
inline constexpr int kDimensions = 32;
inline constexpr int64_t kPickleObjects = 5'000'000;

// An archive may expand to kExpansion times its size, or to kFreeBytes if that is more.
inline constexpr int64_t kExpansion = 200;
inline constexpr int64_t kFreeBytes = int64_t{1} << 30;

}  // namespace unseen::limits
