// The safetensors format: a JSON header, then each array's little-endian bytes.
#pragma once

#include <map>
#include <string>

#include "base/files.h"
#include "core/shape.h"

namespace unseen {

struct HostArray {
  std::string type;  // "F32", "F16", "BF16", "F64", "I64", "I32" or "U8"
  Shape shape;
  std::string bytes;

  std::vector<double> values() const;
};
using StateDict = std::map<std::string, HostArray>;

struct Safetensors {
  StateDict arrays;
  std::map<std::string, std::string> metadata;
};

std::string encode_safetensors(const Safetensors& contents);
// `source` names the file in errors.
Safetensors decode_safetensors(std::string_view bytes, const Path& source);

}  // namespace unseen
