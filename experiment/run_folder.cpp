#include "experiment/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/table.h"

namespace unseen {
namespace {

std::string differences(const Json& stored, const Json& asked) {
  Json either = stored;
  either.update(asked);
  std::string lines;
  for (const auto& [name, unused] : either.items()) {
    const Json was = stored.value(name, Json()), now = asked.value(name, Json());
    // A setting that only one of the two knows came with another version, not from the user.
    const bool is_comparable = name.ends_with(" images") || (!was.is_null() && !now.is_null());
    if (is_comparable && was != now)
      lines += fmt::format("\n  {}: {} there, {} here", name, was.dump(), now.dump());
  }
  return lines;
}

// What a crash in the middle of write_file leaves behind.
void remove_partial_files(const Path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const Path meant = entry.path().stem().stem().extension();
    if (entry.path().extension() == ".partial" && (meant == ".safetensors" || meant == ".json"))
      std::filesystem::remove(entry.path());
  }
}

}  // namespace

Json read_run_record(const Path& file) {
  Json record = Json::parse(read_file(file), nullptr, false);
  require(record.is_object() && record.value("format", Json()).is_number_integer() &&
              record.contains("settings"),
          "{} is not the record of a run", file.string());
  require(record["format"] <= kRunFormat, "{} was written by a later version of Unseen",
          file.string());
  return record;
}

Json run_identity(const Json& record) {
  Json identity = record.at("settings");
  for (const char* incidental : {"out", "data-dir", "mirror", "offline", "checkpoint-every",
                                 "print-plan", "keep-features", "from"})
    identity.erase(incidental);
  // Which of several cards it runs on makes no difference.
  const std::string device = identity.at("device");
  identity["device"] = device.substr(0, device.find(':'));
  for (const auto& [role, hash] : record.at("data_hashes").items())
    identity[role + " images"] = hash;
  return Json::parse(json_text(identity));  // as it would read back from a file
}

RunFolder::Lock::~Lock() {
  if (descriptor >= 0) close(descriptor);
}

RunFolder::RunFolder(Path path, const Json& record) : path_(std::move(path)) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  require(!error, "cannot make the folder {}: {}", path_.string(), error.message());
  lock_.descriptor = open((path_ / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_.descriptor < 0 || flock(lock_.descriptor, LOCK_EX | LOCK_NB) != 0) {
    require(errno != EWOULDBLOCK, "{} is in use by another run", path_.string());
    fail("cannot lock {}: {}", path_.string(), std::strerror(errno));
  }

  const Path file = path_ / (is_finished() ? "result.json" : "run.json");
  if (!std::filesystem::exists(file)) {
    for (const char* name : {"model.safetensors", "log.jsonl"})
      require(!std::filesystem::exists(path_ / name),
              "{} has a {} that is not from this run: choose another --out", path_.string(), name);
    write_file(file, json_text(record));
    return;
  }
  const std::string changed =
      differences(run_identity(read_run_record(file)), run_identity(record));
  require(changed.empty(), "{} holds another run; choose another --out, or remove it.{}",
          path_.string(), changed);
  remove_partial_files(path_);
}

}  // namespace unseen
