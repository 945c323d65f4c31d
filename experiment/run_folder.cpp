#include "experiment/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/hash.h"
#include "base/table.h"
#include "experiment/checkpoint.h"

namespace unseen {
namespace {

constexpr const char* kAbandoned = ".abandoned";

// What a crash in the middle of write_file leaves behind.
void remove_partial_files(const Path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    if (entry.path().extension() == ".partial" &&
        entry.path().stem().extension().string().size() == 9)
      std::filesystem::remove(entry.path());
}

std::vector<Path> saved_weights(const Path& folder) {
  std::vector<Path> files = checkpoint_files(folder);
  if (exists(folder / "model.safetensors")) files.push_back(folder / "model.safetensors");
  return files;
}

}  // namespace

Json read_run_record(const Path& file) {
  Json record = Json::parse(read_file(file), nullptr, false);
  require(record.is_object() && record.value("format", Json()).is_number_integer(),
          "{} is not the record of a run", file.string());
  require(record["format"] <= kRunFormat, "{} was written by a later version of Unseen",
          file.string());
  require(record.value("settings", Json()).is_object(), "{} is not the record of a run",
          file.string());
  return record;
}

Json read_result(const Path& folder) {
  require(exists(folder / "result.json"), "{} is not a finished run: it has no result.json",
          folder.string());
  return read_run_record(folder / "result.json");
}

Json run_identity(const Json& record) {
  Json identity = record.at("settings");
  for (const char* incidental : {"out", "data-dir", "mirror", "offline", "checkpoint-every",
                                 "print-plan", "keep-features", "from"})
    identity.erase(incidental);
  // Which of several cards it runs on makes no difference.
  const std::string device = identity.at("device");
  identity["device"] = device.substr(0, device.find(':'));
  // Nor does a default test set that is fetched while the run waits to resume.
  const bool names_its_tests = !identity.value("ood", Json()).empty();
  for (const auto& [role, hash] : record.at("data_hashes").items())
    if (names_its_tests || !role.starts_with("ood.")) identity[role + " images"] = hash;
  if (record.at("settings").contains("from")) identity.emplace("baseline images", "its own");
  return Json::parse(json_text(identity));  // as it would read back from a file
}

std::string differences(const Json& there, const Json& here) {
  std::string lines;
  for (const auto& [name, value] : there.items())
    if (here.contains(name) && here[name] != value)
      lines += fmt::format("\n  {}: {} there, {} here", name, value.dump(), here[name].dump());
  return lines;
}

const std::string& build_hash() {
  static const std::string hash = content_hash(read_file("/proc/self/exe"));
  return hash;
}

RunFolder::Lock::~Lock() {
  if (descriptor >= 0) close(descriptor);
}

RunFolder::RunFolder(Path path) : path_(std::move(path)) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  require(!error, "cannot make the folder {}: {}", path_.string(), error.message());
  lock_.descriptor = open((path_ / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_.descriptor < 0 || flock(lock_.descriptor, LOCK_EX | LOCK_NB) != 0) {
    require(errno != EWOULDBLOCK, "{} is in use by another run", path_.string());
    fail("cannot lock {}: {}", path_.string(), std::strerror(errno));
  }
  if (exists(path_ / "run.json") && !is_finished()) remove_partial_files(path_);
}

Json RunFolder::record() const {
  if (is_finished()) return read_run_record(path_ / "result.json");
  const bool is_taken = exists(path_ / "run.json") && !exists(path_ / kAbandoned);
  return is_taken ? read_run_record(path_ / "run.json") : Json();
}

void RunFolder::start(const Json& record) const {
  std::vector<Path> foreign = saved_weights(path_);
  if (exists(path_ / "log.jsonl") && !exists(path_ / "run.json"))
    foreign.push_back(path_ / "log.jsonl");
  if (!foreign.empty())
    fail("{} is not from this run: choose another --out", foreign.front().string());
  write_file(path_ / "run.json", json_text(record));
  std::filesystem::remove(path_ / kAbandoned);
}

// It must not fail in its turn, and hide the first cause.
void RunFolder::abandon() const {
  if (saved_weights(path_).empty()) std::ofstream(path_ / kAbandoned).close();
}

}  // namespace unseen
