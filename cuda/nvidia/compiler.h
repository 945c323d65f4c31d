// From kernel source to machine code, through NVRTC and a cache on disk. It needs no GPU.
#pragma once

#include <string>
#include <vector>

namespace unseen::cuda {

std::string compiler_version();
// Of the files that kernels may include.
const std::string& headers_hash();

// A cubin for each source, made on all cores. `capability` is 90 for an H100.
std::vector<std::string> compile(const std::vector<std::string>& sources, int capability);

}  // namespace unseen::cuda
