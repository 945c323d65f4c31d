#include "data/fetch.h"

#include <algorithm>
#include <cstdlib>

#include "data/archive.h"
#include "data/download.h"
#include "data/draft.h"
#include "data/image.h"
#include "data/table.h"

namespace unseen {
namespace {

bool is_offline(const DataSettings& settings) {
  const char* const value = std::getenv("UNSEEN_OFFLINE");
  return settings.offline || (value != nullptr && *value != '\0' && std::string_view(value) != "0");
}

// A mirror holds FOLDER/FILE or, where names do not clash, just FILE.
std::vector<std::string> addresses_of(const KnownSet& set, const Download& item,
                                      const DataSettings& settings) {
  if (settings.mirror.empty()) return {item.url};
  std::string mirror = settings.mirror;
  if (!mirror.ends_with('/')) mirror += '/';
  if (is_directory(Path(mirror))) mirror = "file://" + absolute(Path(mirror)).string();
  return {mirror + set.folder + '/' + item.file, mirror + item.file};
}

// Empty if the file is the right one.
std::string fault_of(const Path& file, const Download& item) {
  const std::string content = describe_content(first_bytes(file, 512));
  if (content == "an HTML page" || content == "empty") return "it is " + content;
  if (item.checksum.empty()) return "";
  const std::string found = checksum_of(file, item.checksum);
  if (found == lower_case(item.checksum)) return "";
  return fmt::format("its checksum is {}, not {} ({} bytes; it may be truncated)", found,
                     item.checksum, file_size(file));
}

void download_and_verify(const std::string& url, const Download& item, const Path& file,
                         bool only_local) {
  const Path partial = file.string() + ".part";
  const bool is_resumed = exists(partial) && !is_empty(partial);
  download(url, partial, only_local);
  const std::string fault = fault_of(partial, item);
  if (fault.empty()) return rename(partial, file);
  remove(partial);
  require(is_resumed, "{} did not give {}: {}", url, item.file, fault);
  download_and_verify(url, item, file, only_local);  // the earlier part may have been the bad one
}

void obtain(const KnownSet& set, const Download& item, const Path& file,
            const DataSettings& settings) {
  std::string errors;
  for (const std::string& url : addresses_of(set, item, settings)) {
    try {
      return download_and_verify(url, item, file, is_offline(settings));
    } catch (const Error& error) {
      errors += fmt::format("{}\n", error.what());
    }
  }
  fail("{}{}", errors, how_to_get(set, settings));
}

void install(const Path& file, const Path& folder) {
  if (!is_archive(first_bytes(file, 512)) || file.extension() == ".npz")
    return static_cast<void>(copy_file(file, folder / file.filename()));
  try {
    naming(file.filename(), [&] { unpack_archive(file, folder); });
  } catch (const Error& error) {
    // A full disk is no reason to download it again.
    if (std::string_view(error.what()).find("cannot write") == std::string_view::npos) remove(file);
    throw;
  }
}

}  // namespace

std::string how_to_get(const KnownSet& set, const DataSettings& settings) {
  const std::string directory = settings.data_dir.string();
  std::string advice = set.manual;
  if (const size_t slot = advice.find("{}"); slot != advice.npos)
    advice.replace(slot, 2, directory);
  if (advice.empty() && !set.downloads.empty())
    advice = fmt::format("run `unseen data fetch {}`, or unpack {}{} into {}", set.name,
                         set.downloads[0].url,
                         set.downloads.size() > 1 ? " and the files beside it" : "",
                         (settings.data_dir / set.folder).string());
  if (advice.empty()) advice = "put its images in " + (settings.data_dir / set.folder).string();
  return fmt::format("{} is not in {}. To get it, {}", set.name, directory, advice);
}

Path fetch(const KnownSet& set, const DataSettings& settings) {
  if (const auto place = set.locate(settings.data_dir)) return *place;
  if (set.downloads.empty() ||
      (settings.mirror.empty() && std::ranges::count(set.downloads, "", &Download::url) > 0))
    fail("{}", how_to_get(set, settings));
  require(!is_offline(settings) || !settings.mirror.empty(),
          "{}. (Downloads are turned off by --offline or $UNSEEN_OFFLINE.)",
          how_to_get(set, settings));

  const Path downloads = settings.data_dir / ".downloads" / set.folder;
  const FileLock lock(downloads.string() + ".lock");
  if (const auto place = set.locate(settings.data_dir)) return *place;  // another process got it
  create_directories(downloads);
  fmt::print(stderr, "fetching {} into {}\n", set.name, settings.data_dir.string());
  for (const Download& item : set.downloads)
    if (!exists(downloads / item.file)) obtain(set, item, downloads / item.file, settings);

  const Path destination = settings.data_dir / set.folder;
  remove_drafts_of(destination);
  DraftFolder draft(destination);
  for (const Download& item : set.downloads) install(downloads / item.file, draft.path());
  draft.publish();
  remove_all(downloads);
  return set.locate(settings.data_dir).value_or(destination);
}

}  // namespace unseen
