#include "cuda/nvidia/compiler.h"

#include <nvrtc.h>

#include <exception>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/resources.h"

namespace unseen::cuda {
namespace {

// The files that kernels may include. Resources are whole string literals, so they end in a zero.
struct Headers {
  std::vector<const char*> names, texts;
  std::string hash;

  Headers() {
    std::string all;
    for (const auto& [name, text] : resources()) {
      if (!name.starts_with("cuda/kernels/") && !name.starts_with("core/portable/")) continue;
      names.push_back(name.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
      texts.push_back(text.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
      all += text;
    }
    hash = content_hash(all);
  }
};

const Headers& built_in_headers() {
  static const Headers headers;
  return headers;
}

void check(nvrtcResult status) {
  require(status == NVRTC_SUCCESS, "NVRTC failed: {}", nvrtcGetErrorString(status));
}

std::string run_compiler(const std::string& source, const Headers& headers, int capability) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu",
                           static_cast<int>(headers.names.size()), headers.texts.data(),
                           headers.names.data()));
  const std::shared_ptr<nvrtcProgram> owner(&program, nvrtcDestroyProgram);

  const std::string target = fmt::format("--gpu-architecture=sm_{}", capability);
  const std::vector<const char*> options{target.c_str(), "--std=c++17",
                                         "--device-as-default-execution-space"};
  size_t size = 0;
  if (nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
      NVRTC_SUCCESS) {
    check(nvrtcGetProgramLogSize(program, &size));
    std::string log(size, '\0');
    check(nvrtcGetProgramLog(program, log.data()));
    fail("NVRTC {} could not compile a kernel for sm_{}:\n{}", compiler_version(), capability,
         log.c_str());
  }
  check(nvrtcGetCUBINSize(program, &size));
  std::string cubin(size, '\0');
  check(nvrtcGetCUBIN(program, cubin.data()));
  return cubin;
}

// A cached file starts with the hash of the rest: the driver does not survive a damaged cubin.
std::string compile_or_recall(const std::string& source, const Headers& headers, int capability) {
  const std::string key =
      fmt::format("{} {} {} {}", compiler_version(), capability, headers.hash, source);
  const Path file = cache_dir() / "kernels" / content_hash(key);
  if (std::error_code unreadable; std::filesystem::exists(file, unreadable)) {
    const std::string held = read_file(file);
    std::string cubin = held.substr(std::min(headers.hash.size(), held.size()));
    if (held.starts_with(content_hash(cubin))) return cubin;
  }
  std::string cubin = run_compiler(source, headers, capability);
  write_cache_file(file, content_hash(cubin) + cubin);
  return cubin;
}

}  // namespace

std::string compiler_version() {
  int major = 0, minor = 0;
  check(nvrtcVersion(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

const std::string& headers_hash() { return built_in_headers().hash; }

std::vector<std::string> compile(const std::vector<std::string>& sources, int capability) {
  std::vector<std::string> cubins(sources.size());
  std::vector<std::exception_ptr> failures(sources.size());
#pragma omp parallel for schedule(dynamic)
  for (size_t i = 0; i < sources.size(); ++i) {
    try {
      cubins[i] = compile_or_recall(sources[i], built_in_headers(), capability);
    } catch (...) {
      failures[i] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
  return cubins;
}

}  // namespace unseen::cuda
